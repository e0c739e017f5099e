use lanewise::*;

use crate::{devices, on_every_device};

#[test]
fn rows_survive_a_trip_through_every_kind_of_memory() {
    on_every_device(|device, stream| {
        let numbers: Vec<u16> = (1..=15).collect();
        let mut pinned = HostBuffer::zeroed(device, "trip", 15)?;
        let mut buffer = Buffer::zeroed(device, "trip", 15)?;
        let mut rows = Buffer2d::zeroed(device, "trip", 5, 3)?;
        let mut surface = Surface::zeroed(device, "trip", 5, 3, Sampling::default())?;
        assert_eq!(rows.pitch(), 64);
        stream.copy(&numbers, &mut pinned)?;
        stream.copy(&pinned, &mut rows)?;
        stream.copy(&rows, &mut surface)?;
        stream.copy(&surface, &mut buffer)?;
        assert_eq!(stream.to_vec(&buffer)?, numbers);

        stream.fill(surface.region_mut(2..3, ..)?, 0)?;
        let mut wide = [99; 9];
        stream.copy_blocking(surface.region(1..4, 1..)?, Pitched::new(&mut wide, 3, 2, 5)?)?;
        assert_eq!(wide, [7, 0, 9, 99, 99, 12, 0, 14, 99]);
        stream.copy(Pitched::new(&wide, 1, 3, 2)?, Pitched::new(&mut pinned, 1, 3, 7)?)?;
        assert_eq!(pinned.read()?, [7, 2, 3, 4, 5, 6, 7, 9, 9, 10, 11, 12, 13, 14, 99]);
        Ok(())
    });
}

#[test]
fn fills_take_elements_of_any_size() {
    on_every_device(|device, stream| {
        let mut buffer = Buffer::zeroed(device, "fills", 5)?;
        stream.fill(buffer.slice_mut(1..=3)?, [1.0_f32, 2.0, 3.0])?;
        assert_eq!(stream.to_vec(buffer.slice(3..)?.cast::<f32>()?)?, [1.0, 2.0, 3.0, 0.0, 0.0, 0.0]);
        Ok(())
    });
}

#[test]
fn empty_memory_is_ordinary() {
    on_every_device(|device, stream| {
        let mut buffer = Buffer::<u32>::zeroed(device, "empty", 0)?;
        let mut rows = Buffer2d::zeroed(device, "empty", 3, 3)?;
        stream.copy(&[], &mut buffer)?;
        stream.fill(rows.region_mut(3.., 3..)?, 1)?;
        stream.copy(&buffer, rows.region_mut(..0, ..)?)?;
        assert!(stream.to_vec(&buffer)?.is_empty() && HostBuffer::<u8>::zeroed(device, "empty", 0)?.read()?.is_empty());
        assert_eq!(stream.to_vec(&rows)?, [0; 9]);
        Ok(())
    });
}

#[test]
fn bad_sizes_are_errors() {
    on_every_device(|device, stream| {
        let mut buffer = Buffer::<u8>::zeroed(device, "bad", 32)?;
        let rows = Buffer2d::<u8>::zeroed(device, "bad", 8, 4)?;
        assert_eq!(buffer.slice(30..33).unwrap_err(), Error::OutOfRange { start: 30, end: 33, len: 32 });
        assert!(matches!(buffer.slice(..=usize::MAX), Err(Error::OutOfRange { .. })));
        assert!(matches!(rows.region(.., 2..5), Err(Error::OutOfRange { .. })));
        assert!(matches!(buffer.slice(1..5)?.cast::<u32>(), Err(Error::Cast { .. })));
        assert!(matches!(buffer.slice(4..20)?.cast::<[f32; 4]>(), Err(Error::Cast { .. })));
        assert!(matches!(buffer.slice(..6)?.cast::<u32>(), Err(Error::Cast { .. })));
        assert!(matches!(Pitched::new(&buffer, 4, 2, usize::MAX), Err(Error::Rows { .. })));
        assert!(matches!(Pitched::new(&buffer, 4, 2, 3), Err(Error::Rows { .. })));
        assert!(matches!(Pitched::new(&rows, 8, 4, 8), Err(Error::Rows { .. })));
        assert!(matches!(stream.copy(&[0; 31], &mut buffer), Err(Error::ShapeMismatch { .. })));
        let error = stream.copy(&rows, Pitched::new(&mut buffer, 4, 8, 4)?).unwrap_err();
        assert!(error.to_string().contains("8x4 elements to 4x8"), "{error}");

        assert!(matches!(Buffer::<u64>::zeroed(device, "bad", usize::MAX / 2), Err(Error::OutOfMemory { .. })));
        assert!(matches!(HostBuffer::<u8>::zeroed(device, "bad", 1 << 50), Err(Error::OutOfMemory { .. })));
        assert!(matches!(Buffer2d::<u8>::zeroed(device, "bad", usize::MAX, 2), Err(Error::OutOfMemory { .. })));
        let sampling = |filter, edge| Sampling { filter, edge, ..Sampling::default() };
        assert!(Surface::<f32>::zeroed(device, "bad", 0, 1, Sampling::default()).is_err());
        assert!(Surface::<u32>::zeroed(device, "bad", 1, 1, sampling(Filter::Linear, Edge::Clamp)).is_err());
        assert!(Surface::<f32>::zeroed(device, "bad", 1, 1, sampling(Filter::Nearest, Edge::Wrap)).is_err());
        assert_eq!(Device::get(3).unwrap_err(), Error::NoSuchDevice { index: 3, count: 3 });
        Ok(())
    });
}

#[test]
fn pools_count_by_name_and_by_device() -> Result<()> {
    let [shared, discrete, other] = <[Device; 3]>::try_from(devices().collect::<Vec<_>>()).unwrap();
    let usage = |current, peak| Usage { current, peak };
    let near = Buffer::<u32>::zeroed(shared, "counted", 10)?;
    let far = Buffer::<u8>::zeroed(discrete, "counted", 100)?;
    drop(HostBuffer::<u8>::zeroed(discrete, "counted", 1000)?);
    assert_eq!(pool_usage("counted"), usage(140, 1140));
    assert_eq!([shared, discrete].map(|device| device.pool_usage("counted")), [usage(40, 40), usage(100, 100)]);
    assert!(discrete.usage().current >= 100 && pool_names().contains(&"counted".into()));

    other.default_stream().to_vec(&far)?;
    assert_eq!(other.pool_usage("counted"), usage(100, 100));
    drop((near, far));
    assert_eq!((pool_usage("counted"), other.pool_usage("counted")), (usage(0, 1140), usage(0, 100)));
    assert_eq!(pool_usage("never used"), usage(0, 0));
    Ok(())
}
