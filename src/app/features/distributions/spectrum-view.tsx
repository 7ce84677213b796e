import { computeSpectrum } from '../../../analysis/distributions/spectrum';
import type { PanelProps } from '../../extension-api/panel-definition';
import { formatAxisTitle } from '../../rendering/canvas/xy-axes';
import { toVehicleTime } from '../../session/telemetry';
import { toDisplayDifference } from '../../workspace/display-units';
import { CurvePanel } from './curve-panel';
import type { Curve, CurvePlot } from './curve-renderer';
import type { ScopedTrace } from './scope';
import type { SpectrumSettings } from './settings';

const DEFAULT_RESOLUTION_HZ = 0.25;

const formatSignificant = (value: number) => String(Number(value.toPrecision(3)));

function computeCurve(
  { trace, span }: ScopedTrace,
  { resolutionHz = DEFAULT_RESOLUTION_HZ, maxHz }: SpectrumSettings,
): Curve {
  const spectrum = computeSpectrum(trace.series, toVehicleTime(trace.vehicle, span), resolutionHz, maxHz);
  if (!spectrum) return { trace, points: [], labels: [], note: '' };
  const { amplitudes, binWidthHz, peaks } = spectrum;
  const labels = peaks.map(({ frequencyHz, amplitude }) => ({
    x: frequencyHz,
    y: toDisplayDifference(trace.style, amplitude),
    text: `${formatSignificant(frequencyHz)} Hz`,
  }));
  const peakTexts = labels.map(({ y, text }) => `${text}: ${formatSignificant(y)} ${trace.style.unit}`.trim());
  const points = Array.from(amplitudes, (amplitude, bin) => ({
    x: bin * binWidthHz,
    y: toDisplayDifference(trace.style, amplitude),
  }));
  return { trace, points, labels, note: peakTexts.join(' · ') || 'No distinct peak' };
}

function computeSpectrumPlot(scoped: readonly ScopedTrace[], settings: SpectrumSettings): CurvePlot {
  const curves = scoped.map((scopedTrace) => computeCurve(scopedTrace, settings));
  const units = new Set(scoped.map(({ trace }) => trace.style.unit));
  return {
    xRange: { min: 0, max: Math.max(0, ...curves.map(({ points }) => points.at(-1)?.x ?? 0)) },
    xTitle: 'Frequency (Hz)',
    yTitle: formatAxisTitle({ label: 'Amplitude', unit: units.size > 1 ? 'mixed units' : [...units].join('') }),
    curves,
  };
}

export default function SpectrumView({ traces, settings }: PanelProps<SpectrumSettings>) {
  return (
    <CurvePanel
      label="Spectrum"
      traces={traces}
      settings={settings}
      computePlot={(scoped) => computeSpectrumPlot(scoped, settings)}
    />
  );
}
