import { useState } from 'react';
import { useStore } from 'zustand';
import {
  type DistanceSource,
  type LapSource,
  METRES_PER_DISTANCE_UNIT,
  METRES_PER_SECOND,
} from '../../../analysis/definitions';
import { findPositionSignals } from '../../../series/position-signals';
import { useStyleResolver } from '../../rendering/traces/signal-styles';
import { useActiveSession } from '../../session/session-manager';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { CheckboxField, SelectField } from '../../ui/fields';
import { SignalNameField } from '../../ui/name-field';
import {
  createStartLineAt,
  type GpsSignals,
  getLineLengthM,
  getPlacementTimeUs,
  NO_START_LINE_MESSAGE,
  type StartLine,
} from './start-line-geometry';

/** A lap source being edited. A start line has no `left` and `right` until it is placed. */
export type LapSourceDraft = Exclude<LapSource, StartLine> | (Omit<StartLine, 'left' | 'right'> & Partial<StartLine>);

export interface SectionProps<T> {
  names: readonly string[];
  value: T;
  onChange(value: T): void;
}

function guessGpsSignals(names: readonly string[]): GpsSignals {
  const { latitude = '', longitude = '' } = findPositionSignals(names);
  return { latitude, longitude };
}

export function guessLapCounter(names: readonly string[]): LapSourceDraft {
  return {
    kind: 'counter',
    signal: names.find((name) => /lap[ _]?(n|no|num|number|count|counter)?$/i.test(name)) ?? '',
  };
}

function GpsFields<T extends GpsSignals>({ names, value, onChange }: SectionProps<NoInfer<T>> & { value: T }) {
  return (
    <>
      <SignalNameField
        label="Latitude"
        names={names}
        value={value.latitude}
        onChange={(latitude) => onChange({ ...value, latitude })}
      />
      <SignalNameField
        label="Longitude"
        names={names}
        value={value.longitude}
        onChange={(longitude) => onChange({ ...value, longitude })}
      />
    </>
  );
}

function LineFields({ value, onChange }: Omit<SectionProps<Extract<LapSourceDraft, { kind: 'line' }>>, 'names'>) {
  const { view, source, telemetry, vehicleSelection } = useActiveSession();
  const [hasFailed, setFailed] = useState(false);
  const { left, right, latitude, longitude } = value;
  const placeAtCursor = () => {
    const vehicle = telemetry.getState().vehicles.get(getSelectedVehicle(vehicleSelection.getState()) ?? '');
    const atUs = getPlacementTimeUs(view.getState().cursorUs, Math.min(view.getSpan().toUs, source.nowUs()));
    const line = vehicle && createStartLineAt(vehicle, { latitude, longitude }, atUs);
    setFailed(!line);
    if (line) onChange(line);
  };
  const lineDescription =
    left && right
      ? `The line is ${Math.round(getLineLengthM({ left, right }))} m long, from ${left.latitude.toFixed(5)}, ${left.longitude.toFixed(5)}.`
      : 'Place the line here, or draw it on a track map.';
  return (
    <div className="row actions">
      <p className={hasFailed ? 'error laps-message' : 'hint laps-message'}>
        {hasFailed ? NO_START_LINE_MESSAGE : lineDescription}
      </p>
      <CheckboxField
        label="One way only"
        value={value.oneWay ?? false}
        onChange={(oneWay) => onChange({ ...value, oneWay })}
      />
      <button type="button" className="button" onClick={placeAtCursor}>
        Start line at the cursor
      </button>
    </div>
  );
}

export function SourceFields({ names, value, onChange }: SectionProps<LapSourceDraft>) {
  const defaults = {
    counter: guessLapCounter(names),
    line: { kind: 'line', ...guessGpsSignals(names) },
    marks: { kind: 'marks' },
  } as const;
  return (
    <>
      <div className="row">
        <SelectField
          label="A lap begins at"
          value={value.kind}
          options={[
            ['counter', 'A rise of a lap counter'],
            ['line', 'A start line, by GPS'],
            ['marks', "A log's own lap marks"],
          ]}
          onChange={(kind) => onChange(defaults[kind])}
        />
        {value.kind === 'counter' && (
          <SignalNameField
            label="Lap counter"
            names={names}
            value={value.signal}
            onChange={(signal) => onChange({ ...value, signal })}
          />
        )}
        {value.kind === 'line' && <GpsFields names={names} value={value} onChange={onChange} />}
      </div>
      {value.kind === 'line' && <LineFields value={value} onChange={onChange} />}
    </>
  );
}

export function DistanceFields({
  names,
  value,
  onChange,
  hasLine,
}: SectionProps<DistanceSource | undefined> & { hasLine: boolean }) {
  const resolveStyle = useStyleResolver();
  const vehicle = useStore(useActiveSession().vehicleSelection, getSelectedVehicle) ?? '';
  const defaults = {
    none: undefined,
    speed: { kind: 'speed', signal: '', unit: 'km/h' },
    distance: { kind: 'distance', signal: '', unit: 'm' },
    gps: { kind: 'gps', ...guessGpsSignals(names) },
  } as const;
  const units = Object.keys(value?.kind === 'speed' ? METRES_PER_SECOND : METRES_PER_DISTANCE_UNIT);
  const updateSource = (change: { signal?: string; unit: string }) =>
    onChange({ ...value, ...change } as DistanceSource);
  return (
    <div className="row">
      <SelectField
        label="Distance, for overlays"
        value={value?.kind ?? 'none'}
        options={[
          ['none', hasLine ? "The start line's GPS" : 'None'],
          ['speed', 'From a speed'],
          ['distance', 'From a distance'],
          ['gps', 'From GPS'],
        ]}
        onChange={(kind) => onChange(defaults[kind])}
      />
      {value?.kind === 'gps' && <GpsFields names={names} value={value} onChange={onChange} />}
      {value && value.kind !== 'gps' && (
        <>
          <SignalNameField
            label={value.kind === 'speed' ? 'Speed' : 'Distance'}
            names={names}
            value={value.signal}
            onChange={(signal) =>
              updateSource({
                signal,
                unit: units.find((unit) => unit === resolveStyle(vehicle, signal).unit) ?? value.unit,
              })
            }
          />
          <SelectField<string>
            label="Its unit"
            value={value.unit}
            options={units.map((unit) => [unit, unit])}
            onChange={(unit) => updateSource({ unit })}
          />
        </>
      )}
    </div>
  );
}
