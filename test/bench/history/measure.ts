/** Measurements of other processes. They use Linux's `/proc`, as the peers are Debian's. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { globSync, readFileSync, statSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

const CLOCK_TICKS_PER_SECOND = 100;

function getCpuSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[11]) + Number(fields[12])) / CLOCK_TICKS_PER_SECOND;
}

/** `field` is `VmRSS` for the current resident memory, or `VmHWM` for its peak. */
export function getMemoryMiB(pid, field = 'VmRSS') {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

export function measureDirectoryBytes(directory) {
  const stats = globSync(`${directory}/**`).map((path) => statSync(path, { throwIfNoEntry: false }));
  return stats.reduce((sum, stat) => sum + (stat?.isFile() ? stat.size : 0), 0);
}

/** Reads a response without parsing it. Throws unless its status is a success. */
export async function countResponseBytes(url, init) {
  const response = await fetch(url, init);
  if (!response.ok) throw new Error(`${new URL(url).pathname} answered ${response.status}: ${await response.text()}`);
  let byteCount = 0;
  for await (const chunk of response.body ?? []) byteCount += chunk.length;
  return byteCount;
}

/** Starts a server, and resolves once `healthUrl` answers. */
export async function startProcess(command, args, healthUrl, stdio = 'ignore') {
  const child = spawn(command, args, { stdio });
  const killChild = () => child.kill('SIGKILL');
  process.on('exit', killChild);
  await once(child, 'spawn').catch((error) => {
    throw new Error(`cannot start ${command}. Install the Debian packages influxdb and victoria-metrics`, {
      cause: error,
    });
  });
  const exited = once(child, 'exit');
  while (
    !(await fetch(healthUrl).then(
      ({ ok }) => ok,
      () => false,
    ))
  ) {
    if (child.exitCode !== null) throw new Error(`${command} exited with ${child.exitCode}`);
    await setTimeout(50);
  }
  return {
    getCpuSeconds: () => getCpuSeconds(child.pid),
    async stop() {
      process.off('exit', killChild);
      killChild();
      await exited;
    },
  };
}
