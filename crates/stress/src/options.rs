//! The command line. The flags in camel case, their short forms and their defaults are those of AMD's HIP tests.

use std::ops::RangeInclusive;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Options {
    /// The platform, by its number or part of its name [default: the first]
    #[arg(long, value_name = "NAME")]
    pub platform: Option<String>,
    /// The device, by its number in the platform
    #[arg(short, long, value_name = "NUMBER", default_value = "0", value_parser = among::<usize>(0..=u32::MAX.into()))]
    pub(crate) gpu: usize,
    /// How many times to run them
    #[arg(short, long, value_name = "COUNT", default_value = "1", value_parser = among::<u64>(1..=u32::MAX.into()))]
    pub(crate) iterations: u64,
    /// Run them again and again for this long instead
    #[arg(long, value_name = "SECONDS", value_parser = seconds, conflicts_with = "iterations")]
    pub(crate) duration: Option<Duration>,
    /// Repeat the data and the choices of an earlier run [default: random]
    #[arg(long, value_parser = among::<u64>(0..=u64::MAX.into()))]
    pub(crate) seed: Option<u64>,
    /// How long one call may take before it is a hang
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub(crate) timeout: Duration,
    /// Print the report as JSON
    #[arg(long)]
    pub(crate) json: bool,
    /// What to log, as a mask: 1 for each burst or pass, 2 for each queue made and released
    #[arg(short, long, value_name = "MASK", default_value = "0", value_parser = bits::<32>)]
    #[arg(num_args = 0..=1, default_missing_value = "1")]
    pub(crate) verbose: u32,
    /// If not 0, never time out, so that a debugger can look at a hang
    #[arg(short, long, value_name = "NUMBER", default_value = "0", value_parser = bits::<32>)]
    pub(crate) debug: u32,

    /// Elements in the large buffers; k, m and g multiply by powers of 1024
    #[arg(short = 'N', long = "N", value_name = "SIZE", default_value = "4m", value_parser = size)]
    pub(crate) elements: usize,
    /// Items in a work-group
    #[arg(long = "threadsPerBlock", value_name = "COUNT", default_value = "256", value_parser = count)]
    pub(crate) threads_per_block: usize,
    /// Work-groups for each compute unit, or fewer if that is more items than elements
    #[arg(long = "blocksPerCU", value_name = "COUNT", default_value = "6", value_parser = count)]
    pub(crate) blocks_per_unit: usize,
    /// Queues that share one buffer
    #[arg(long, value_name = "COUNT", default_value = "1000", value_parser = among::<usize>(1..=1000))]
    pub(crate) queues: usize,
    /// The most devices that those queues are spread over
    #[arg(long, value_name = "COUNT", default_value = "32", value_parser = among::<usize>(1..=32))]
    pub(crate) devices: usize,
    /// Threads that make round trips
    #[arg(long, value_name = "COUNT", default_value = "4", value_parser = among::<usize>(1..=1024))]
    pub(crate) threads: usize,

    /// The byte that a buffer is first filled with
    #[arg(long = "memsetval", value_name = "BYTE", default_value = "0x42", value_parser = bits::<8>)]
    pub(crate) background: u32,
    /// The pattern of 8-bit fills
    #[arg(long = "memsetD8val", value_name = "BYTE", default_value = "0xDE", value_parser = bits::<8>)]
    pub(crate) pattern8: u32,
    /// The pattern of 16-bit fills
    #[arg(long = "memsetD16val", value_name = "NUMBER", default_value = "0xDEAD", value_parser = bits::<16>)]
    pub(crate) pattern16: u32,
    /// The pattern of 32-bit fills
    #[arg(long = "memsetD32val", value_name = "NUMBER", default_value = "0xDEADBEEF", value_parser = bits::<32>)]
    pub(crate) pattern32: u32,
    /// How an image is sampled: 0 for the nearest pixel, 1 for linear filtering
    #[arg(long = "textureFilterMode", value_name = "MODE", default_value = "0", value_parser = among::<u8>(0..=1))]
    pub(crate) filter_mode: u8,
}

/// An integer as C writes it: decimal, hexadecimal after `0x`, or octal after `0`.
fn integer(text: &str) -> Option<i128> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (radix, digits) = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => (16, digits),
        None => (if text.starts_with('0') { 8 } else { 10 }, text),
    };
    Some(sign * i128::from(u64::from_str_radix(digits, radix).ok()?))
}

fn among<T: TryFrom<i128>>(range: RangeInclusive<i128>) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| {
        let value = integer(text).filter(|value| range.contains(value)).and_then(|value| value.try_into().ok());
        value.ok_or_else(|| format!("give a whole number from {} to {}", range.start(), range.end()))
    }
}

/// A signed or unsigned number of this width.
pub fn bits<const WIDTH: u32>(text: &str) -> Result<u32, String> {
    among::<i64>(-(1 << (WIDTH - 1))..=(1 << WIDTH) - 1)(text).map(|value| value as u32)
}

fn count(text: &str) -> Result<usize, String> {
    among(1..=u32::MAX.into())(text)
}

fn size(text: &str) -> Result<usize, &'static str> {
    let units = [(['k', 'K'], 10), (['m', 'M'], 20), (['g', 'G'], 30)];
    let scaled = units.iter().find_map(|(suffix, shift)| Some((text.strip_suffix(suffix)?, *shift)));
    let (count, shift) = scaled.unwrap_or((text, 0));
    let size = integer(count).and_then(|count| usize::try_from(count << shift).ok());
    size.filter(|&size| size > 0).ok_or("give a whole number from 1 up, and perhaps k, m or g after it")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("give a number of seconds above 0")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_in_c() {
        assert_eq!(["4m", "0x10K", "010", "1G"].map(size), [4 << 20, 16 << 10, 8, 1 << 30].map(Ok));
        assert!(["", "m", "0", "-1", "4x", "4mb", "1.5k", "99999999999g"].iter().all(|text| size(text).is_err()));
        assert_eq!(["-1", "0xDEADBEEF"].map(bits::<32>), [u32::MAX, 0xDEAD_BEEF].map(Ok));
        assert!(bits::<8>("256").is_err() && bits::<8>("-129").is_err() && bits::<8>("--1").is_err());
    }
}
