export async function fetchMetric(relay, name) {
  const text = await (await fetch(`${relay.url}/metrics`)).text();
  return Number(new RegExp(`^${name} (\\S+)$`, 'm').exec(text)[1]);
}

/** Returns the relay's CPU use while `work` runs, as a percentage of one core. */
export async function measureCpuPercent(relay, work) {
  const [cpuS, startMs] = [await fetchMetric(relay, 'process_cpu_seconds_total'), performance.now()];
  await work();
  return (100_000 * ((await fetchMetric(relay, 'process_cpu_seconds_total')) - cpuS)) / (performance.now() - startMs);
}
