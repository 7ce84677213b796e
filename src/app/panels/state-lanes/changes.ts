import { isGapBefore } from '../../../series/sample-interval';
import { formatValue } from '../../rendering/traces/reading';
import type { Trace } from '../../rendering/traces/traces';
import { getBitName, getSetBits, isBitField } from './lanes';
import type { StatesSettings } from './settings';

const isValueChange = ({ series: { values } }: Trace, index: number) =>
  index > 0 && values[index] !== values[index - 1] && !Object.is(values[index], values[index - 1]);

/**
 * Returns the time of the nearest sample strictly after (`direction` 1) or before (-1) `atUs` at which any trace
 * changed value.
 */
export function findChangeUs(traces: readonly Trace[], atUs: number, direction: 1 | -1): number | undefined {
  let nearestUs: number | undefined;
  for (const trace of traces) {
    const { series } = trace;
    const { offsetUs } = trace.vehicle.clock;
    let index =
      direction > 0 ? series.findIndexAtOrBefore(atUs - offsetUs) + 1 : series.findIndexAtOrAfter(atUs - offsetUs) - 1;
    for (; index >= 0 && index < series.length; index += direction) {
      const sampleUs = series.timeUs[index]! + offsetUs;
      if (nearestUs !== undefined && (sampleUs - nearestUs) * direction >= 0) break;
      if (isValueChange(trace, index)) nearestUs = sampleUs;
    }
  }
  return nearestUs;
}

/** Describes the value change at sample `index` of `trace`. */
function describeChange(trace: Trace, index: number, settings: StatesSettings): string {
  const { series, label } = trace;
  const [previousValue, currentValue] = [series.values[index - 1]!, series.values[index]!];
  const describeBitChanges = (value: number, otherValue: number, action: string) =>
    getSetBits(value).flatMap((bit) =>
      getSetBits(otherValue).includes(bit) ? [] : `${getBitName(trace, bit)} ${action}`,
    );
  const areBitFields = isBitField(trace, settings) && Number.isInteger(previousValue) && Number.isInteger(currentValue);
  const bitChanges = areBitFields
    ? [
        ...describeBitChanges(currentValue, previousValue, 'set'),
        ...describeBitChanges(previousValue, currentValue, 'cleared'),
      ]
    : [];
  const description =
    bitChanges.join(', ') || `${formatValue(trace, previousValue)} to ${formatValue(trace, currentValue)}`;
  // A change after a gap happened at an unknown time within the gap, so its order relative to other changes is
  // unknown.
  return `${label}: ${description}${isGapBefore(series, index) ? ', during the preceding gap' : ''}`;
}

/** Describes each value change that occurs exactly at `atUs`. */
export function describeChanges(traces: readonly Trace[], atUs: number, settings: StatesSettings): string[] {
  return traces.flatMap((trace) => {
    const { series, vehicle } = trace;
    const timeUs = atUs - vehicle.clock.offsetUs;
    const descriptions: string[] = [];
    for (let index = series.findIndexAtOrAfter(timeUs); index <= series.findIndexAtOrBefore(timeUs); index++)
      if (isValueChange(trace, index)) descriptions.push(describeChange(trace, index, settings));
    return descriptions;
  });
}
