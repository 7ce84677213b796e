import type { SignalDescription } from '../../protocol/catalogue';
import { MAX_NAME_LENGTH } from '../../protocol/request';
import { BitField } from './bit-field';
import type { DbcMessage, DbcSignal } from './parse-dbc';

/** Bounds the cache of a multiplexer whose ranges cover very many values. */
const MAX_CACHED_GROUPS = 4096;

export interface SignalField {
  /** The signal's index in its message. */
  index: number;
  bits: BitField;
  factor: number;
  offset: number;
}

/** The signals that are present together: those of every frame, or those for one value of a multiplexer. */
interface SignalGroup {
  fields: SignalField[];
  multiplexers: Multiplexer[];
}

interface Multiplexer {
  signal: DbcSignal;
  bits: BitField;
  groupsByValue: Map<number, SignalGroup>;
}

function describeSignal(name: string, { unit, states, factor, offset }: DbcSignal): SignalDescription {
  const scaledStates = Array.from(states, ([raw, stateName]): [number, string] => [
    raw * factor + offset,
    stateName.slice(0, MAX_NAME_LENGTH),
  ]).filter(([value, stateName]) => Number.isFinite(value) && stateName !== '');
  return {
    name,
    ...(unit && { unit: unit.slice(0, MAX_NAME_LENGTH) }),
    ...(scaledStates.length > 0 && { states: scaledStates.sort(([a], [b]) => a - b) }),
  };
}

/** A message's signals, arranged to find those of a frame without testing each one. */
export class MessageLayout {
  /** Each is named `Message.Signal`. */
  readonly descriptions: SignalDescription[];
  private readonly fields: Map<DbcSignal, SignalField>;
  private readonly signalsByMultiplexer: Map<DbcSignal | undefined, DbcSignal[]>;
  private readonly rootGroup: SignalGroup;

  constructor(name: string, { signals }: DbcMessage) {
    const nameCounts = new Map<string, number>();
    this.descriptions = signals.map((signal) => {
      const count = (nameCounts.get(signal.name) ?? 0) + 1;
      nameCounts.set(signal.name, count);
      return describeSignal(`${name}.${signal.name}${count > 1 ? `.${count}` : ''}`, signal);
    });
    this.fields = new Map(
      signals.map((signal, index) => [
        signal,
        { index, bits: new BitField(signal), factor: signal.factor, offset: signal.offset },
      ]),
    );
    this.signalsByMultiplexer = Map.groupBy(signals, (signal) => signal.multiplexer);
    this.rootGroup = this.createGroup(this.signalsByMultiplexer.get(undefined) ?? []);
  }

  /** Returns the groups of signals that the multiplexers in `data` select, or undefined if a value is not defined. */
  selectGroups(data: ArrayLike<number>): readonly { fields: readonly SignalField[] }[] | undefined {
    const groups = [this.rootGroup];
    for (const { multiplexers } of groups) {
      for (const multiplexer of multiplexers) {
        if (multiplexer.bits.minFrameBytes > data.length) continue;
        const group = this.findGroup(multiplexer, multiplexer.bits.readValue(data));
        if (!group) return undefined;
        groups.push(group);
      }
    }
    return groups;
  }

  private findGroup({ signal, groupsByValue }: Multiplexer, value: number): SignalGroup | undefined {
    let group = groupsByValue.get(value);
    if (group) return group;
    const selected = this.signalsByMultiplexer
      .get(signal)!
      .filter(({ multiplexRanges }) => multiplexRanges!.some(([min, max]) => value >= min && value <= max));
    // A value that has a name is defined, even if it selects no signal.
    if (selected.length === 0 && !signal.states.has(value)) return undefined;
    group = this.createGroup(selected);
    if (groupsByValue.size < MAX_CACHED_GROUPS) groupsByValue.set(value, group);
    return group;
  }

  private createGroup(signals: readonly DbcSignal[]): SignalGroup {
    return {
      fields: signals.map((signal) => this.fields.get(signal)!),
      multiplexers: signals
        .filter((signal) => this.signalsByMultiplexer.has(signal))
        .map((signal) => ({ signal, bits: this.fields.get(signal)!.bits, groupsByValue: new Map() })),
    };
  }
}
