//! The block sizes that a source launches its kernels with, as a plugin in the device's pass finds them.
//!
//! Code for one size is up to three times as fast as code for any, and mostly quicker to build.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;

use rustix::fs::{MemfdFlags, memfd_create};

const PLUGIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/launch_sites.so"));
/// A kernel with more gets code for any size instead.
const MOST_SIZES: usize = 2;

/// The plugin, and the file that it writes to. Programs that start meanwhile inherit both.
pub struct Plugin {
    code: File,
    report: File,
}

/// For each kernel, the sizes of its launches. `None` stands for a use whose size is not known.
#[derive(Default)]
pub struct LaunchSites(BTreeMap<String, Vec<Option<[u32; 3]>>>);

impl Plugin {
    pub fn new() -> io::Result<Self> {
        let create = || memfd_create("lanewise-launch-sites", MemfdFlags::empty()).map(File::from);
        let (mut code, report) = (create()?, create()?);
        code.write_all(PLUGIN)?;
        Ok(Self { code, report })
    }

    pub fn clang_options(&self) -> [String; 2] {
        let [code, report] = [&self.code, &self.report].map(AsRawFd::as_raw_fd);
        [format!("-fplugin=/dev/fd/{code}"), format!("-fplugin-arg-lanewise_launch_sites-/dev/fd/{report}")]
    }

    pub fn into_sites(self) -> io::Result<LaunchSites> {
        Ok(LaunchSites::parse(&io::read_to_string(self.report)?))
    }
}

impl LaunchSites {
    fn parse(report: &str) -> Self {
        let mut sites = Self::default();
        for mut words in report.lines().map(|line| line.split(' ')) {
            let sizes = sites.0.entry(words.next().unwrap_or_default().into()).or_default();
            let size = Vec::from_iter(words.map_while(|word| word.parse().ok())).try_into().ok();
            if !sizes.contains(&size) {
                sizes.push(size);
            }
        }
        sites
    }

    /// The sizes of all of a kernel's launches, if they are known, few, and of at most so many items.
    pub fn sizes(&self, kernel: &str, most_items: u32) -> Option<Vec<[u32; 3]>> {
        let items = |size: &[u32; 3]| size.iter().fold(1u32, |product, &length| product.saturating_mul(length));
        let sizes = self.0.get(kernel).filter(|sizes| sizes.len() <= MOST_SIZES)?;
        sizes.iter().map(|size| size.filter(|size| (1..=most_items).contains(&items(size)))).collect()
    }
}
