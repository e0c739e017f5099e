//! Which devices a program sees if it numbers them, and takes them to be alike.

use std::collections::BTreeSet;

use runtime::{DeviceKind, DeviceRef};

use crate::Platform;

/// The devices that `variable` lists, or else NVIDIA's variable, or else the usual ones.
pub fn visible_devices(variable: Option<&str>) -> Vec<DeviceRef> {
    let Platform { devices, has_chosen_devices, .. } = Platform::get();
    let kinds: Vec<_> = devices.iter().map(|device| device.info().kind).collect();
    // Where there is a GPU, NVIDIA's driver has already applied its own variable.
    let nvidias = || std::env::var_os("CUDA_VISIBLE_DEVICES").filter(|_| !kinds.contains(&DeviceKind::Gpu));
    let indices = match variable.and_then(std::env::var_os).or_else(nvidias) {
        Some(list) => listed(&list.to_string_lossy(), devices.len()),
        None => usual(&kinds, *has_chosen_devices),
    };
    indices.into_iter().map(|index| devices[index]).collect()
}

/// The indices that a `*_VISIBLE_DEVICES` variable lists, up to the first that is no device or is a repeat.
fn listed(list: &str, count: usize) -> Vec<usize> {
    let mut seen = BTreeSet::new();
    list.split(',').map_while(|word| word.trim().parse().ok().filter(|&it| it < count && seen.insert(it))).collect()
}

/// The indices that a program sees when no variable lists them: the GPUs alone, unless there are none or the user
/// chose the devices. A program that shares its work out evenly would otherwise run at the CPU's pace.
fn usual(kinds: &[DeviceKind], are_chosen: bool) -> Vec<usize> {
    let shows_all = are_chosen || !kinds.contains(&DeviceKind::Gpu);
    (0..kinds.len()).filter(|&index| shows_all || kinds[index] == DeviceKind::Gpu).collect()
}

#[cfg(test)]
mod tests {
    use runtime::DeviceKind::{Cpu, Gpu};

    use super::{listed, usual};

    #[test]
    fn gpus_hide_the_cpu_unless_the_user_chose_it() {
        assert_eq!(usual(&[Gpu, Gpu, Cpu], false), [0, 1]);
        assert_eq!(usual(&[Gpu, Cpu], true), [0, 1]);
        assert_eq!(usual(&[Cpu], false), [0]);
    }

    #[test]
    fn a_list_of_visible_devices_ends_at_its_first_fault() {
        assert_eq!(listed("2, 0", 3), [2, 0]);
        assert_eq!(listed("1,7,0", 3), [1]);
        assert_eq!(listed("1,1,0", 3), [1]);
        assert!(listed("-1,0", 3).is_empty());
        assert!(listed("", 3).is_empty());
    }
}
