//! One buffer that many queues, dealt out over the devices, take turns on. An operation is one turn.

use super::{LOG_STAGES, Tally, Trial};
use crate::Result;

pub fn shared_buffer(trial: &Trial) -> Result {
    let stage = &trial.rig.wide_stage;
    let devices = stage.devices.iter().cycle().take(trial.options.queues);
    let mut queues = devices.map(|&device| stage.context.queue(device)).collect::<Result<Vec<_>>>()?;
    let mut tally = Tally::new(stage, 512, trial.random(0))?;
    let (count, devices) = (queues.len(), stage.devices.len().min(queues.len()));

    trial.log(LOG_STAGES, format_args!("{count} queues on {devices} devices, each finished before the next"));
    for queue in &queues {
        trial.meter.time(|| tally.advance(queue, None).and_then(|_| queue.finish()))?;
    }
    for (index, queue) in queues.iter().enumerate() {
        tally.check(format_args!("read through queue {index}, on device {}", index % devices), queue, None)?;
    }

    trial.log(LOG_STAGES, format_args!("the same queues in a random order, chained by events"));
    trial.random(1).shuffle(&mut queues);
    let mut last = None;
    for queue in &queues {
        last = Some(trial.meter.time(|| tally.advance(queue, last.as_ref()))?);
    }
    tally.check(format_args!("after a chain of events through {count} queues"), &queues[0], last.as_ref())
}
