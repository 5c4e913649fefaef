//! What a benchmark ran on.

use serde_json::{Value, json};
use sysinfo::{CpuRefreshKind, RefreshKind, System};
use tautline::{Backend, Gpu, bench};

use super::row::Row;
use crate::frontend::failure::Outcome;

#[derive(Default)]
pub struct Machine {
    pub processor: String,
    /// In bytes a second.
    host_copy: f64,
    /// Its description, whether it is software, and how fast it copies.
    adapter: Option<(String, bool, f64)>,
}

impl Machine {
    pub async fn measure(gpu: Option<&Gpu>) -> Outcome<Self> {
        let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing())).ok();
        let brand =
            system.as_ref().and_then(|it| it.cpus().first()).map_or("an unknown processor", |cpu| cpu.brand().trim());
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let adapter = match gpu {
            Some(gpu) => Some((gpu.to_string(), gpu.is_software(), bench::device_bandwidth_async(gpu).await?)),
            None => None,
        };
        Ok(Self {
            processor: format!(
                "{brand}, {threads} hardware threads, {}",
                System::long_os_version().unwrap_or_default()
            ),
            host_copy: bench::host_bandwidth(),
            adapter,
        })
    }

    /// One sentence each. The last of the rows that ran on `cpu` says what that used.
    pub fn lines<'a>(&self, rows: impl Iterator<Item = &'a Row>) -> Vec<String> {
        let cpu = rows.filter(|row| row.timing.backend == Backend::Cpu).last();
        let used = cpu.map_or(String::new(), |row| format!("; using {}", row.timing.hardware));
        let mut lines = vec![format!("cpu: {}{used}; it copies at {:.1} GB/s", self.processor, self.host_copy / 1e9)];
        if let Some((adapter, software, copy)) = &self.adapter {
            lines.push(format!("gpu: {adapter}; it copies at {:.1} GB/s", copy / 1e9));
            let caution = "A software adapter runs shaders on the CPU: its times say nothing about a real GPU";
            lines.extend(software.then(|| caution.into()));
        }
        lines
    }

    /// The processor and the adapter.
    pub fn as_json(&self) -> [Value; 2] {
        let adapter = |(name, software, copy): &(String, bool, f64)| json!({ "name": name, "software": software, "copy_bytes_per_second": copy });
        [
            json!({ "name": self.processor, "copy_bytes_per_second": self.host_copy }),
            json!(self.adapter.as_ref().map(adapter)),
        ]
    }
}
