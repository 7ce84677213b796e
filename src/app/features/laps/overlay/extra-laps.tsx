import { X } from 'lucide-react';
import { useState } from 'react';
import { OVERLAY_STYLES } from '../../../rendering/traces/create-overlay';
import { Swatch } from '../../../rendering/traces/legend';
import type { Overlay, Trace } from '../../../rendering/traces/traces';
import { IconButton } from '../../../ui/icon-button';
import { getComparedLapKey } from '../compared-laps';
import type { ReferenceLap } from '../references';

/** With the main lap and its reference, that makes six laps. */
const MAX_EXTRA_LAPS = 4;

export interface ExtraLap extends Pick<Trace, 'colour' | 'dashIndex'> {
  key: string;
  /** The id of its session, if that is a compared one. */
  sessionId: string | undefined;
}

/** A lap gets the line of its `run` if that is free, and otherwise preferably one that none of `runs` has. */
function addLap(laps: readonly ExtraLap[], key: string, run: Overlay | undefined, runs: readonly Overlay[]) {
  if (laps.length >= MAX_EXTRA_LAPS) return laps;
  const freeStyles = OVERLAY_STYLES.filter(({ colour }) => laps.every((lap) => lap.colour !== colour));
  const style =
    freeStyles.find(({ colour }) => colour === run?.colour) ??
    freeStyles.find(({ colour }) => runs.every((other) => other.colour !== colour)) ??
    freeStyles[0]!;
  return [...laps, { key, sessionId: run?.session.id, ...style }];
}

/** The laps besides the main one and its reference. Each of `runs` adds its best lap, and closing it removes its laps. */
export function useExtraLaps(runs: readonly Overlay[]) {
  const [state, setState] = useState({ laps: [] as readonly ExtraLap[], sessionIds: [] as string[] });
  const sessionIds = runs.map(({ session }) => session.id);
  if (sessionIds.join() !== state.sessionIds.join()) {
    const openLaps = state.laps.filter(({ sessionId }) => sessionId === undefined || sessionIds.includes(sessionId));
    const laps = runs
      .filter(({ session }) => !state.sessionIds.includes(session.id))
      .reduce<readonly ExtraLap[]>((added, run) => addLap(added, getComparedLapKey(run), run, runs), openLaps);
    setState({ laps, sessionIds });
  }
  return {
    laps: state.laps,
    add: ({ key, origin }: ReferenceLap) =>
      setState({
        ...state,
        laps: addLap(state.laps, key, origin?.run ?? runs.find((run) => getComparedLapKey(run) === key), runs),
      }),
    remove: (lap: ExtraLap) => setState({ ...state, laps: state.laps.filter((other) => other !== lap) }),
  };
}

interface ExtraLapsProps {
  options: readonly ReferenceLap[];
  extras: ReturnType<typeof useExtraLaps>;
}

export function AddLapSelect({ options, extras: { laps, add } }: ExtraLapsProps) {
  const isFull = laps.length >= MAX_EXTRA_LAPS;
  return (
    <select
      className="input overlay-add"
      aria-label="Add a lap"
      value=""
      disabled={isFull}
      onChange={(event) => add(options.find(({ key }) => key === event.target.value)!)}
    >
      <option value="">{isFull ? 'Six laps at most' : 'Add a lap'}</option>
      {options
        .filter(({ key }) => laps.every((lap) => lap.key !== key))
        .map(({ key, label }) => (
          <option key={key} value={key}>
            {label}
          </option>
        ))}
    </select>
  );
}

/** Each entry has a text cell for the time difference, and one for each of `traces`. */
export function ExtraLapLegend({ options, extras, traces }: ExtraLapsProps & { traces: readonly Trace[] }) {
  return extras.laps.map((lap) => {
    const label = options.find(({ key }) => key === lap.key)?.label ?? 'A lap that is no longer listed';
    return (
      <span key={lap.key} className="overlay-extra">
        <Swatch trace={{ ...lap, shadeIndex: 0 }} />
        <span className="legend-label">{label}</span>
        <span className="readout-value overlay-value" data-text />
        {traces.map(({ key, style }) => (
          <span key={key} className="legend-label overlay-value" title={style.label} data-text />
        ))}
        <IconButton icon={X} label={`Remove ${label}`} onClick={() => extras.remove(lap)} />
      </span>
    );
  });
}
