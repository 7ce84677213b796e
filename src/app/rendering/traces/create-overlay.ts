import { intersectSpans, type Span, shiftSpan } from '../../../time/span';
import { createVehicleData, toSourceTime, toVehicleTime, type VehicleData } from '../../session/telemetry';
import { describeLoss, getChartCoverage } from '../../session/trace-coverage';
import { EMPTY_SERIES, type Overlay } from './traces';
import { isTraceUnloaded } from './unloaded';

/** By `styleIndex`. The dash patterns differ from those of the main session's first two vehicles. */
export const OVERLAY_STYLES: readonly Pick<Overlay, 'colour' | 'dashIndex'>[] = [
  { colour: 'lime', dashIndex: 4 },
  { colour: 'sand', dashIndex: 3 },
  { colour: 'cyan', dashIndex: 2 },
  { colour: 'green', dashIndex: 5 },
  { colour: 'pink', dashIndex: 6 },
];

/** A math channel reads its own run's samples, so a converted input makes it incomparable with the main run's. */
function describeUnitMismatch(
  { channels }: VehicleData,
  names: readonly string[],
  conversions: Overlay['conversions'],
) {
  const findInput = (name: string) => channels.get(name)?.find((inputName) => conversions.has(inputName));
  const name = names.find(findInput);
  return name && `${name} is computed from ${findInput(name)} in another unit`;
}

function describeMissingData(
  { session, conversions }: Pick<Overlay, 'session' | 'conversions'>,
  source: VehicleData,
  vehicle: VehicleData,
  names: readonly string[],
  span: Span,
): string {
  const traces = names.map((name) => ({ vehicle, name, series: vehicle.signals.get(name) ?? EMPTY_SERIES }));
  const absentNames = names.filter((name) => !vehicle.signals.has(name));
  const { fromUs, toUs } = toVehicleTime(vehicle, span);
  const isUnloaded = traces.some((trace) => isTraceUnloaded(trace, span));
  const hasSamples = traces.some(
    ({ series }) =>
      series.length > 0 &&
      intersectSpans({ fromUs, toUs }, { fromUs: series.timeUs[0]!, toUs: series.timeUs[series.length - 1]! + 1 }),
  );
  const coverage = getChartCoverage(
    names.map((name) => ({ vehicle: source, name })),
    session.telemetry.getState().coverage,
  );
  return [
    absentNames.length > 0 &&
      `no ${absentNames[0]}${absentNames.length > 1 ? ` and ${absentNames.length - 1} more` : ''}`,
    isUnloaded ? 'not fully loaded' : !hasSamples && absentNames.length < names.length && 'no data here',
    describeLoss(coverage, toSourceTime(vehicle, span)),
    describeUnitMismatch(source, names, conversions),
  ]
    .filter(Boolean)
    .join(', ');
}

/** `shiftUs` is added to the times of `session`. The overlay shares the vehicle's series, and follows its clock. */
export function createOverlay(
  fields: Omit<Overlay, 'vehicle' | 'describeMissingData'>,
  label: string,
  shiftUs: number,
  /** Replaces the vehicle's signals. */
  signals?: VehicleData['signals'],
): Overlay {
  const { session, vehicleId, lapSpan } = fields;
  const source = session.telemetry.getState().vehicles.get(vehicleId) ?? createVehicleData(vehicleId);
  const vehicle: VehicleData = {
    id: label,
    signals: signals ?? source.signals,
    channels: source.channels,
    overlayShiftUs: shiftUs,
    get clock() {
      return { ...source.clock, offsetUs: source.clock.offsetUs + shiftUs };
    },
    get isDisconnected() {
      return source.isDisconnected ?? false;
    },
  };
  return {
    ...fields,
    vehicle,
    describeMissingData: (names, span) =>
      describeMissingData(fields, source, vehicle, names, lapSpan ? shiftSpan(lapSpan, vehicle.clock.offsetUs) : span),
  };
}
