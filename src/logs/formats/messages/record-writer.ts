import { StateTable } from '../../../decoders/state-table';
import { LineCounter } from '../../diagnostics';
import { copyString } from '../../log-builder';
import type { LogInput } from '../../log-input';
import { RestartShifter } from '../../restart-shifter';
import type { SampleList } from '../../sample-list';
import type { ParseDiagnostic } from '../../types';
import { type LineRecord, RecordTimer } from './record-timer';

/** The time unit is inferred from the first batch. */
const BATCH_RECORD_COUNT = 500;

interface SignalState {
  shifter: RestartShifter;
  lastValue: number;
  stateTable?: StateTable;
}

/** Adds decoded records to a log: it resolves their times and numbers their state words. */
export class RecordWriter {
  private readonly timer: RecordTimer;
  private readonly signals = new Map<SampleList, SignalState>();
  private readonly firstShifter: RestartShifter;
  private readonly counters: Record<'restarts' | 'untimed' | 'badTimes' | 'words', LineCounter>;
  private batch: LineRecord[] = [];
  private previousUs = Number.NaN;

  constructor(
    private readonly input: LogInput,
    private readonly location: 'line' | 'element',
  ) {
    const createCounter = () => new LineCounter(location);
    this.counters = {
      restarts: createCounter(),
      untimed: createCounter(),
      badTimes: createCounter(),
      words: createCounter(),
    };
    this.timer = new RecordTimer(input.options);
    this.firstShifter = new RestartShifter(input.options, this.counters.restarts);
  }

  addRecord(entry: LineRecord): void {
    if (this.batch.push(entry) >= BATCH_RECORD_COUNT) this.flushBatch();
  }

  /** Writes the remaining records. `formatName` starts a sentence. */
  finishLog(formatName: string): ParseDiagnostic[] {
    this.flushBatch();
    for (const [list, { stateTable }] of this.signals) if (stateTable?.states.length) list.states = stateTable.states;
    const { restarts, untimed, badTimes, words } = this.counters;
    return [
      { kind: 'understood', text: `${formatName}, with times in ${[...this.timer.descriptions].join(' and ')}.` },
      ...restarts.toDiagnostics(
        'changed',
        'restart',
        "of a signal's clock, with the later lines put after the earlier",
      ),
      ...untimed.toDiagnostics('changed', this.location, 'without a time, given the time of the one before'),
      ...badTimes.toDiagnostics('left out', this.location, 'with no usable time'),
      ...words.toDiagnostics('left out', 'word', 'in a measurement, or in a signal with too many states'),
    ];
  }

  private flushBatch(): void {
    this.timer.prepareBatch(this.batch);
    for (const entry of this.batch) {
      const timeUs = this.timer.getTimeUs(entry);
      const carUs = timeUs ?? this.previousUs;
      if (Number.isNaN(carUs)) {
        this.counters.badTimes.add(entry.line);
        continue;
      }
      if (timeUs === undefined) this.counters.untimed.add(entry.line);
      this.previousUs = carUs;
      this.writeRecord(entry, carUs);
    }
    this.batch = [];
  }

  private writeRecord({ record, line }: LineRecord, carUs: number): void {
    const { builder, defaultVehicle } = this.input;
    const { vehicle = defaultVehicle, names, values, descriptions = [] } = record;
    for (const [index, name] of names.entries()) {
      const list = builder.getSampleList(vehicle, name);
      let signal = this.signals.get(list);
      if (!signal) {
        signal = { shifter: this.firstShifter.createSibling(), lastValue: Number.NaN };
        this.signals.set(list, signal);
      }
      const value = toSampleValue(signal, values[index]!);
      if (value === undefined) this.counters.words.add(line, String(values[index]));
      else list.push(signal.shifter.toContinuousUs(carUs, line), value);
      signal.lastValue = value ?? signal.lastValue;
    }
    for (const { name, unit, states } of descriptions) {
      const list = builder.getSampleList(vehicle, name);
      list.unit ||= unit && copyString(unit);
      list.states ??= states;
    }
  }
}

/** Returns undefined for a word that cannot be a state of `signal`. */
function toSampleValue(signal: SignalState, field: number | string): number | undefined {
  if (typeof field === 'number') {
    signal.stateTable?.deleteValue(field);
    return field;
  }
  signal.stateTable ??= new StateTable();
  return signal.stateTable.findValue(field) ?? signal.stateTable.addWord(copyString(field), signal.lastValue);
}
