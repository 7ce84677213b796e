/**
 * Runs before each measured page. A page calls `recordDraw` after drawing a chart. `newestUs` is the car time of the
 * newest sample of the chart's stalest signal, and `sampleCount` is the minimum number of visible samples per signal.
 */
const probe = { draws: [], longTasks: [] };
window.probe = probe;

// A canvas is flushed at the end of the frame, so a draw is timestamped in the first task after that.
const afterFrame = new MessageChannel();
let pendingDraws = new Map();
afterFrame.port1.onmessage = () => {
  for (const [chart, draw] of pendingDraws) probe.draws.push({ chart, atMs: performance.now(), ...draw });
  pendingDraws = new Map();
};
window.recordDraw = (chart, newestUs, sampleCount) => {
  if (pendingDraws.size === 0) afterFrame.port2.postMessage(0);
  pendingDraws.set(chart, { newestUs, sampleCount });
};

new PerformanceObserver((list) => {
  for (const { startTime, duration } of list.getEntries()) probe.longTasks.push({ atMs: startTime, ms: duration });
}).observe({ type: 'longtask' });

/** Resolves with the frame intervals over `lengthMs`. Calls `onFrame` in every frame with the elapsed fraction. */
probe.measureFrameIntervals = (lengthMs, onFrame) =>
  new Promise((resolve) => {
    const times = [];
    const handleFrame = (atMs) => {
      times.push(atMs);
      onFrame?.((atMs - times[0]) / lengthMs);
      if (atMs - times[0] < lengthMs) requestAnimationFrame(handleFrame);
      else resolve(times.slice(1).map((time, index) => time - times[index]));
    };
    requestAnimationFrame(handleFrame);
  });

// Pitwall is measured unmodified: a `putImageData` call on one of a chart's canvases counts as a draw.
const plots = new URLSearchParams(location.search).getAll('plot').map((list) => list.split(','));
const { putImageData } = CanvasRenderingContext2D.prototype;
const chartIndexes = new WeakMap();
CanvasRenderingContext2D.prototype.putImageData = function (...args) {
  putImageData.apply(this, args);
  if (!pageDriver.isLoaded()) return;
  if (!chartIndexes.has(this))
    chartIndexes.set(this, [...document.querySelectorAll('.panel')].indexOf(this.canvas.closest('.panel')));
  const chart = chartIndexes.get(this);
  const visible = plots[chart] && pageDriver.getVisibleSampleStatistics(plots[chart]);
  window.recordDraw(chart, visible?.newestUs ?? 0, visible?.sampleCount ?? 0);
};
