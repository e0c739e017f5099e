//! What the tests share.

use std::path::PathBuf;
use std::process;
use std::sync::{Arc, OnceLock};

use artifact::request::{Compile, Language};
use lanewise_platform::DeviceChoice::{Cpu, CpuDiscrete, Cuda};
use lanewise_platform::{Settings, make_devices};
use runtime::{
    Access, Arguments, Buffer, Command, DeviceRef, Event, Grid, Kernel, Launch, Memory, Program, Queue, QueueOptions,
};

/// The third is the first GPU or, with none, another `cpu-discrete`.
pub fn devices() -> &'static [DeviceRef] {
    static DEVICES: OnceLock<Vec<DeviceRef>> = OnceLock::new();
    DEVICES.get_or_init(|| {
        make_devices(&Settings { devices: vec![Cpu, CpuDiscrete, Cuda, CpuDiscrete], ..Settings::default() })
    })
}

/// Runs the calling test in a process, a folder and a cache of its own, once for each scene. A scene is a shell script,
/// in which `run` starts that process.
pub fn in_scenes(scenes: &[&str], body: impl FnOnce()) {
    const INSIDE: &str = "LANEWISE_TEST_IS_INSIDE";
    const PASSED: &str = "the scene's test has passed";
    if std::env::var_os(INSIDE).is_some() {
        body();
        println!("{PASSED}");
        process::exit(0);
    }
    let test = std::thread::current().name().unwrap().to_owned();
    for scene in scenes {
        let folder = tempfile::tempdir().unwrap();
        let script = format!(r#"run() {{ timeout 300 "$@" "$0" --exact {test} --nocapture; }}; {scene}"#);
        let mut shell = process::Command::new("sh");
        shell.args(["-ec", &script]).arg(std::env::current_exe().unwrap()).current_dir(&folder).env(INSIDE, "1");
        shell.env("XDG_CACHE_HOME", folder.path()).env_remove("LANEWISE_CACHE_MIB").env_remove("LANEWISE_TUNE");
        let output = shell.output().unwrap();
        let [printed, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(output.status.success() && printed.contains(PASSED), "`{scene}`: {}\n{printed}{errors}", output.status);
    }
}

pub fn request(source: &str, directory: PathBuf) -> Compile {
    let features = ["__opencl_c_int64", "__opencl_c_program_scope_global_variables"];
    Compile {
        language: Language::OpenClC,
        source: source.into(),
        headers: Vec::new(),
        options: "-cl-std=CL3.0".into(),
        features: features.map(String::from).into(),
        defines: Vec::new(),
        directory,
    }
}

pub fn build(device: DeviceRef, source: &str) -> Arc<Program> {
    Program::new(device, &runtime::build::compile(request(source, "/".into())).unwrap().module).unwrap()
}

pub fn line(items: u64, group: u32) -> Grid {
    Grid { dimensions: 1, offset: [0; 3], global: [items, 1, 1], local: [group, 1, 1] }
}

pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

pub fn buffer(words: &[u32]) -> Arc<Buffer> {
    Buffer::from_bytes(&bytes_of(words), devices()).unwrap()
}

pub fn at(buffer: &Arc<Buffer>, offset: usize) -> Memory {
    Memory::Buffer { buffer: buffer.clone(), offset }
}

/// A launch of a kernel that takes a buffer and then `uint`s.
pub fn launch(kernel: &Kernel, grid: Grid, buffer: &Arc<Buffer>, values: &[u32]) -> Launch {
    let (mut arguments, params) = (Arguments::new(kernel), &kernel.info().params);
    arguments.set_buffer(&params[0], buffer.clone(), Access::ReadWrite);
    params[1..].iter().zip(values).for_each(|(param, value)| arguments.set_value(param, &value.to_ne_bytes()));
    Launch::new(kernel.clone(), grid, arguments).unwrap()
}

pub struct Rig {
    pub device: DeviceRef,
    pub queue: Queue,
}

impl Rig {
    pub fn on(index: usize) -> Self {
        Self::with(devices()[index], QueueOptions::default())
    }

    pub fn with(device: DeviceRef, options: QueueOptions) -> Self {
        Self { device, queue: Queue::new(device, options) }
    }

    /// The kernel `k` of a program.
    pub fn kernel(&self, source: &str) -> Kernel {
        build(self.device, source).kernel("k").unwrap()
    }

    pub fn try_enqueue(&self, command: Command, waits: &[Event]) -> runtime::Result<Event> {
        // SAFETY: each test waits before its host memory goes, keeps its kernels in bounds and orders what conflicts.
        unsafe { self.queue.enqueue(command, waits) }
    }

    pub fn enqueue(&self, command: Command, waits: &[Event]) -> Event {
        self.try_enqueue(command, waits).unwrap()
    }

    pub fn launch(&self, kernel: &Kernel, grid: Grid, buffer: &Arc<Buffer>, values: &[u32], waits: &[Event]) -> Event {
        self.enqueue(Command::Launch(launch(kernel, grid, buffer, values)), waits)
    }

    /// A command that sets every word of a buffer.
    pub fn set(&self, buffer: &Arc<Buffer>, word: u32, waits: &[Event]) -> Event {
        self.enqueue(Command::fill(at(buffer, 0), buffer.bytes(), &word.to_ne_bytes()), waits)
    }

    pub fn read_bytes(&self, from: Memory, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.enqueue(Command::copy(from, Memory::host(bytes.as_mut_ptr()), count), &[]).wait().unwrap();
        bytes
    }

    pub fn read(&self, buffer: &Arc<Buffer>) -> Vec<u32> {
        self.read_bytes(at(buffer, 0), buffer.bytes()).as_chunks().0.iter().map(|&it| u32::from_ne_bytes(it)).collect()
    }
}
