//! The objects that programs hold by number, so that a wrong or stale handle is an error.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::{Error, Result};

/// Above NVIDIA's numbers for plans, below where Linux puts most heaps, and within an `int`. Ours are also odd, which no
/// address of an object is.
const FIRST: usize = 0x4000_0001;

static NEXT: AtomicUsize = AtomicUsize::new(FIRST);
static OBJECTS: Mutex<BTreeMap<usize, Arc<dyn Any + Send + Sync>>> = Mutex::new(BTreeMap::new());

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn was_given(number: usize) -> bool {
    number % 2 == 1 && (FIRST..NEXT.load(Relaxed)).contains(&number)
}

pub fn add<T: Send + 'static>(object: T) -> usize {
    let number = NEXT.fetch_add(2, Relaxed);
    lock(&OBJECTS).insert(number, Arc::new(Mutex::new(object)));
    number
}

pub struct Handle<T> {
    number: usize,
    object: Arc<Mutex<T>>,
}

impl<T: Send + 'static> Handle<T> {
    pub fn find(number: usize) -> Result<Self> {
        let object = lock(&OBJECTS).get(&number).cloned().and_then(|it| it.downcast().ok());
        Ok(Self { number, object: object.ok_or(Error::BadHandle)? })
    }

    pub fn get(&self) -> T
    where
        T: Clone,
    {
        lock(&self.object).clone()
    }

    pub fn change(&self, change: impl FnOnce(&mut T)) -> Result {
        change(&mut lock(&self.object));
        Ok(())
    }

    pub fn destroy(self) -> Result {
        lock(&OBJECTS).remove(&self.number).map(drop).ok_or(Error::BadHandle)
    }
}
