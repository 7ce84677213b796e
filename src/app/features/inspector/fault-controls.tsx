import { Gauge, Hourglass, Unplug } from 'lucide-react';
import { useState } from 'react';
import { useStore } from 'zustand';
import type { InjectedFault } from '../../../client/types';
import { SECOND_US } from '../../../time/units';
import { useCommands } from '../../commands/use-commands';
import { CheckboxField } from '../../ui/fields';
import { formatDuration } from '../../ui/format';
import { useInspector } from './inspector-store';
import './fault-controls.css';

const FAULT_OPTIONS = [
  {
    kind: 'drop',
    name: 'Drop connection',
    icon: Unplug,
    description: 'Close this page’s connections, and fail each new one',
  },
  {
    kind: 'stall',
    name: 'Freeze connection',
    icon: Hourglass,
    description: 'Keep the connections open, and read nothing from them',
  },
  { kind: 'throttle', name: 'Limit bandwidth', icon: Gauge, description: 'Read no faster than the chosen rate' },
] as const;
const DURATIONS_S = [1, 3, 5, 10, 20, 45, 90, 120, 300];
const RATES_KB_PER_S = [1, 5, 20, 100, 500, 1250];

/** Injects a fault into this page's connection for a set time. Pressing the active fault's button ends it. */
export function FaultControls() {
  const inspector = useInspector();
  const fault = useStore(inspector.store, (state) => state.fault);
  const isReplayEnabled = useStore(inspector.store, (state) => state.isReplayEnabled);
  const [durationUs, setDurationUs] = useState(10 * SECOND_US);
  const [bytesPerSecond, setBytesPerSecond] = useState(5_000);
  const createToggleHandler = (kind: InjectedFault['kind']) => () =>
    inspector.setFault(fault?.kind === kind ? undefined : { kind, durationUs, bytesPerSecond });
  useCommands(
    FAULT_OPTIONS.map(({ kind, name }) => ({
      id: kind,
      label: name,
      group: 'Connection',
      run: createToggleHandler(kind),
    })),
  );
  return (
    <fieldset className="faults" aria-label="Simulate a connection fault">
      <select
        className="input"
        aria-label="Length of the fault"
        value={durationUs}
        onChange={(event) => setDurationUs(Number(event.target.value))}
      >
        {DURATIONS_S.map((seconds) => (
          <option key={seconds} value={seconds * SECOND_US}>
            For {formatDuration(seconds * SECOND_US)}
          </option>
        ))}
      </select>
      {FAULT_OPTIONS.map(({ kind, name, icon: Icon, description }) => {
        const remainingUs = fault?.kind === kind ? fault.durationUs : 0;
        return (
          <button
            key={kind}
            type="button"
            className="button fault"
            aria-label={name}
            aria-pressed={remainingUs > 0}
            title={remainingUs > 0 ? 'End it now' : description}
            style={{ backgroundSize: `${Math.min(100, (100 * remainingUs) / durationUs)}% 100%` }}
            onClick={createToggleHandler(kind)}
          >
            <Icon aria-hidden /> {remainingUs > 0 ? `${Math.ceil(remainingUs / SECOND_US)} s left` : name}
          </button>
        );
      })}
      <select
        className="input"
        aria-label="Bandwidth limit"
        value={bytesPerSecond}
        onChange={(event) => setBytesPerSecond(Number(event.target.value))}
      >
        {RATES_KB_PER_S.map((rate) => (
          <option key={rate} value={rate * 1000}>
            to {rate} kB/s
          </option>
        ))}
      </select>
      <CheckboxField label="Replay" value={isReplayEnabled} onChange={inspector.setReplayEnabled} />
    </fieldset>
  );
}
