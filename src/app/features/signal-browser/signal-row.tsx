import { Plus } from 'lucide-react';
import { useRef } from 'react';
import type { CatalogueSignal } from '../../../protocol/catalogue';
import { escapeSignalName } from '../../../protocol/glob';
import { computeRateHz } from '../../../series/sample-interval';
import { SECOND_US } from '../../../time/units';
import {
  formatAgeColumn,
  formatReading,
  getStateName,
  readLatestValue,
  type SignalReading,
} from '../../rendering/traces/reading';
import { useFrame } from '../../rendering/use-frame';
import type { VehicleData } from '../../session/telemetry';
import { setDataAttribute, setText } from '../../ui/dom';
import { DASH, formatRate } from '../../ui/format';
import { IconButton } from '../../ui/icon-button';
import { startSignalDrag } from '../../ui/signal-drag';
import type { SignalStyle } from '../../workspace/signal-style';

interface SignalRowProps {
  name: string;
  style: SignalStyle;
  vehicle: VehicleData | undefined;
  /** The signal's catalogue entry and the time it was fetched. It is displayed while the signal is not subscribed. */
  catalogueEntry: (CatalogueSignal & { fetchedAtUs: number }) | undefined;
  onPlot(pattern: string, inNewChart: boolean): void;
}

/** The catalogue is refreshed every few seconds, so an entry is fresh for this long plus one sample interval. */
const CATALOGUE_GRACE_US = 4 * SECOND_US;

function computeRowReading(
  { name, style, vehicle, catalogueEntry }: SignalRowProps,
  nowUs: number,
): SignalReading & { text: string; rateHz: number } {
  const series = vehicle?.signals.get(name);
  const storedReading = vehicle && series && readLatestValue({ vehicle, series }, nowUs);
  const ageUs = catalogueEntry
    ? catalogueEntry.ageUs + (catalogueEntry.fetchedAtUs > 0 ? nowUs - catalogueEntry.fetchedAtUs : 0)
    : Number.NaN;
  if (
    series &&
    storedReading &&
    (!catalogueEntry || storedReading.state === 'fresh' || storedReading.ageUs <= ageUs + SECOND_US)
  ) {
    return { ...storedReading, text: formatReading({ series, style }, storedReading), rateHz: computeRateHz(series) };
  }
  if (!catalogueEntry) return { state: 'missing', value: Number.NaN, ageUs, text: DASH, rateHz: Number.NaN };
  const { value } = catalogueEntry;
  const isFresh = ageUs < CATALOGUE_GRACE_US + (catalogueEntry.rateHz > 0 ? SECOND_US / catalogueEntry.rateHz : 0);
  const text = getStateName(style, value) ?? String(Number(value.toPrecision(6))).replace('-', '−');
  return { state: isFresh ? 'fresh' : 'stale', value, ageUs, text, rateHz: catalogueEntry.rateHz };
}

export function SignalRow(props: SignalRowProps) {
  const { name, style, onPlot } = props;
  const rootRef = useRef<HTMLSpanElement>(null);
  const valueRef = useRef<HTMLSpanElement>(null);
  const rateRef = useRef<HTMLSpanElement>(null);
  const ageRef = useRef<HTMLSpanElement>(null);
  const pattern = escapeSignalName(name);
  useFrame(({ nowUs, shouldUpdateReadouts }) => {
    if (!shouldUpdateReadouts) return;
    const reading = computeRowReading(props, nowUs);
    setDataAttribute(rootRef.current, 'state', reading.state);
    setText(valueRef.current, reading.text);
    setText(rateRef.current, formatRate(reading.rateHz));
    setText(ageRef.current, reading.state === 'missing' ? DASH : formatAgeColumn(reading.ageUs));
  });
  return (
    <>
      <button
        type="button"
        className="signal"
        title={style.label === name ? name : `${style.label} (${name})`}
        draggable
        onDragStart={(event) => startSignalDrag(event, pattern)}
        onClick={(event) => onPlot(pattern, event.shiftKey)}
      >
        <span className="signal-name">
          {style.label}
          {style.label !== name && <span className="signal-detail"> {name}</span>}
          {props.vehicle?.channels.has(name) && <span className="signal-detail"> ƒ computed</span>}
        </span>
        <span className="readout" ref={rootRef}>
          <span className="readout-value" ref={valueRef} />
          <span className="readout-unit">{style.unit}</span>
        </span>
        <span className="signal-detail" ref={rateRef} />
        <span className="signal-detail" ref={ageRef} />
      </button>
      <IconButton icon={Plus} label={`Plot ${name} in a new chart`} onClick={() => onPlot(pattern, true)} />
    </>
  );
}
