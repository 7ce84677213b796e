/** Colours the trail by the time gained or lost against the reference lap. */

import { LAP_CHANNELS } from '../../../analysis/laps/channel-names';
import { computeTimeLossRate } from '../../../analysis/laps/time-loss';
import { getValueAt } from '../../../series/sample-interval';
import { clamp } from '../../../util/clamp';
import type { RenderFrame } from '../../rendering/frame-loop';
import type { Trace } from '../../rendering/traces/traces';
import { fractionToTimeUs } from '../../session/view';
import { mixColours, type Palette } from '../../ui/theme';

/** The rate, in seconds per second, that has the strongest colour. */
const FULL_SCALE_RATE = 0.1;
const STEP_COUNT = 8;
const PROBE_COUNT = 16;

/** `delta` is the trace of the channel `laps_delta`, and `atUs` is on the shared axis. */
export function getTimeLossColour({ vehicle, series }: Trace, atUs: number, palette: Palette): string {
  const lapTime = vehicle.signals.get(LAP_CHANNELS.time.name);
  const rate = lapTime ? computeTimeLossRate(series, lapTime, atUs - vehicle.clock.offsetUs) : Number.NaN;
  if (Number.isNaN(rate)) return palette.line;
  const strength = Math.round(clamp(Math.abs(rate) / FULL_SCALE_RATE, 0, 1) * STEP_COUNT) / STEP_COUNT;
  return mixColours(palette.stale, rate > 0 ? palette.pink : palette.green, strength);
}

/** Returns a key that changes when a paused view's values of `delta` do. Another reference changes no timestamp. */
export function getTimeLossKey({ vehicle, series }: Trace, { span, isLive }: RenderFrame): string {
  return Array.from({ length: isLive ? 0 : PROBE_COUNT }, (_, index) =>
    getValueAt(series, fractionToTimeUs(span, index / PROBE_COUNT) - vehicle.clock.offsetUs),
  ).join();
}

export function TimeLossLegend() {
  return (
    <span className="colour-scale-legend" title={`The strongest colours are ${FULL_SCALE_RATE} s in each second`}>
      Gaining
      <span
        className="colour-scale-legend-bar"
        style={{ background: 'linear-gradient(to right, var(--green), var(--stale), var(--pink))' }}
      />
      Losing
    </span>
  );
}
