import type { SignalDescription } from '../../protocol/catalogue';
import type { CanDatabase } from './can-database';
import type { CanFrame } from './frame';
import type { MessageLayout } from './message-layout';

/** Why a frame gave no sample. */
export type FrameError = 'undefined id' | 'undefined multiplexer value' | 'too short' | 'too many buses';

const MAX_BUSES_PER_MESSAGE = 16;

/**
 * Decodes one vehicle's frames. `Target` is whatever the caller needs to store a signal's samples, and is created when
 * the signal first has one, so that no name is looked up for a sample.
 *
 * The same id may mean different things on two buses. Its signals on each bus after the first on which it appeared are
 * therefore named `bus.Message.Signal`.
 */
export class CanDecoder<Target> {
  private readonly targets = new Map<MessageLayout, Map<string | undefined, { prefix: string; targets: Target[] }>>();

  constructor(
    private readonly database: CanDatabase,
    private readonly createTarget: (description: SignalDescription) => Target,
  ) {}

  /** Calls `onSample` for each signal that `frame` covers. Returns an error only if it did not call it. */
  decodeFrame(frame: CanFrame, onSample: (target: Target, value: number) => void): FrameError | undefined {
    const message = this.database.findMessage(frame);
    if (!message) return 'undefined id';
    const { data, bus } = frame;
    const groups = message.selectGroups(data);
    if (!groups) return 'undefined multiplexer value';
    if (!this.targets.has(message)) this.targets.set(message, new Map());
    const buses = this.targets.get(message)!;
    if (!buses.has(bus)) {
      if (buses.size === MAX_BUSES_PER_MESSAGE) return 'too many buses';
      const prefix = buses.size === 0 ? '' : `${/^\D/.test(bus ?? '') ? '' : 'can'}${bus ?? ''}.`;
      buses.set(bus, { prefix, targets: [] });
    }
    const { prefix, targets } = buses.get(bus)!;
    let hasSample = false;
    for (const { fields } of groups) {
      for (const { index, bits, factor, offset } of fields) {
        if (bits.minFrameBytes > data.length) continue;
        const description = message.descriptions[index]!;
        targets[index] ??= this.createTarget({ ...description, name: prefix + description.name });
        onSample(targets[index], bits.readValue(data) * factor + offset);
        hasSample = true;
      }
    }
    return hasSample || message.descriptions.length === 0 ? undefined : 'too short';
  }
}
