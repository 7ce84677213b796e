import type { CanDatabase } from '../../../decoders/can/can-database';
import { CanDecoder } from '../../../decoders/can/can-decoder';
import { formatCanId } from '../../../decoders/can/frame';
import { isValidName, type ParsedSample } from '../../../decoders/mqtt-payload';
import type { DecodedMessage, DecodedRecord, FrameRecord } from '../../../decoders/record';
import { MAX_STATE_COUNT } from '../../../decoders/state-table';
import { TimeResolver } from '../../../decoders/time-resolver';
import { toTimestampUs } from '../../../decoders/time-unit';
import type { SignalDescription } from '../../../protocol/catalogue';
import { MAX_NAME_LENGTH } from '../../../protocol/request';
import type { SourceTime } from '../../../protocol/sources';
import type { TimeUnit } from '../../../time/units';
import type { RelayClock } from '../../clock';
import type { HistoryStore } from '../../history/history-store';
import type { IngestedSample } from '../../history/sample';
import type { RelayLimits } from '../../limits';
import type { SampleTiming, SampleWriter } from '../sample-writer';
import type { AssignedTime } from '../timestamp-assigner';
import type { MessageOrigin, RejectionReporter } from './rejection-reporter';
import type { VehicleDescriptions } from './vehicle-descriptions';

export interface MessageSource extends MessageOrigin {
  /** Replaces inference. */
  timeUnit?: TimeUnit | undefined;
  /** Receives each sample once it is ingested. */
  onSample?(sample: IngestedSample): void;
}

/** A record that is waiting for its timestamp. */
export interface PendingRecord {
  source: MessageSource;
  record: DecodedRecord;
  /** Set if the record is a payload in one of Mapache's formats, whose other fields are preserved. */
  row?: ParsedSample | undefined;
}

export interface IngesterServices {
  history: HistoryStore;
  writer: SampleWriter;
  descriptions: VehicleDescriptions;
  rejections: RejectionReporter;
  limits: RelayLimits;
  clock: RelayClock;
}

/** Ingests decoded messages: it decodes their CAN frames, resolves their time units and numbers their state words. */
export class MessageIngester {
  readonly #timeResolver = new TimeResolver<PendingRecord>((pending, unit, basis) =>
    this.#writeTimedRecord(pending, unit, basis),
  );
  readonly #canDecoders = new Map<string, CanDecoder<SignalDescription>>();

  constructor(
    private readonly services: IngesterServices,
    private readonly canDatabase: CanDatabase | undefined,
  ) {}

  get hasDbc(): boolean {
    return this.canDatabase !== undefined;
  }

  /**
   * Ingests `message`, which was decoded from `text`. It returns the records that have no timestamp, which the caller
   * passes to `writeRecord` with their arrival time.
   */
  ingestMessage(
    source: MessageSource,
    message: DecodedMessage,
    text: string,
    arrivalUs: number,
    row?: ParsedSample,
  ): PendingRecord[] {
    const { rejections, clock } = this.services;
    const { records, frames, errors, format } = message;
    if (format) source.monitor.recordFormat(format);
    for (const { reason, cause } of errors) rejections.report(source, reason, cause, text);
    for (const frame of frames) this.#decodeFrame(source, frame, text, records);
    const untimedRecords: PendingRecord[] = [];
    for (const record of records) {
      const { time, names, vehicle = source.vehicle } = record;
      const pending = { source, record, row };
      if (!isValidName(vehicle)) {
        rejections.report(source, 'bad_name', `a vehicle id must have 1 to ${MAX_NAME_LENGTH} characters`, text);
      } else if (!time) {
        source.monitor.recordTimeUnit('arrival', 'format');
        untimedRecords.push(pending);
      } else if (time.unit) this.#writeTimedRecord(pending, time.unit, 'format');
      else if (source.timeUnit) this.#writeTimedRecord(pending, source.timeUnit, 'flag');
      else {
        // ECUs that share a source send different signals.
        const clockKey = `${source.address} ${vehicle} ${names[0]} ${names.at(-1)}`;
        this.#timeResolver.add(
          {
            item: pending,
            clockKey,
            value: time.value,
            sampleCount: names.length,
            prefersMicroseconds: row !== undefined,
          },
          arrivalUs + clock.stepUs,
        );
      }
    }
    return untimedRecords;
  }

  writeRecord({ source, record, row }: PendingRecord, time: number | AssignedTime): void {
    const { history, writer, descriptions, rejections, clock } = this.services;
    const { names, values, vehicle = source.vehicle } = record;
    source.monitor.recordSignalNames(names);
    const timing: SampleTiming = { time, createdUs: row?.createdUs ?? Number.NaN, nowUs: clock() };
    for (let index = 0; index < names.length; index++) {
      const entry = history.registerSignal(vehicle, names[index]!);
      if (typeof entry === 'string') {
        rejections.reportLimit({ ...source, vehicle, signalNames: [names[index]!] }, entry, names[index]!);
        continue;
      }
      const field = values[index]!;
      if (typeof field === 'number') descriptions.handleNumber(entry, field);
      const value = typeof field === 'number' ? field : descriptions.getStateValue(entry, field);
      if (value === undefined) {
        const cause = `${entry.name} is a measurement or has ${MAX_STATE_COUNT} states, so it cannot take a new state word`;
        rejections.report(source, names.length > 1 ? 'skipped_field' : 'bad_value', cause, String(field));
        continue;
      }
      const sample = writer.writeSample(entry, value, timing, row);
      source.monitor.sampleCount++;
      source.onSample?.(sample);
    }
    if (record.descriptions && history.hasVehicle(vehicle))
      for (const description of record.descriptions) descriptions.describeSignal(vehicle, description);
  }

  /** Ingests the records whose time unit is now known, or can wait no longer. `nowUs` is a wall time. */
  flush(nowUs: number): void {
    this.#timeResolver.flush(nowUs);
  }

  /** Returns the wall time at which the oldest record that awaits its time unit arrived, or infinity. */
  getBufferedFromUs(): number {
    return this.#timeResolver.getBufferedFromUs();
  }

  evictIdleState(nowUs: number): void {
    const { history, limits, clock } = this.services;
    this.#timeResolver.evictIdleClocks(nowUs + clock.stepUs);
    if (this.#canDecoders.size < limits.maxVehicles) return;
    for (const vehicle of this.#canDecoders.keys()) if (!history.hasVehicle(vehicle)) this.#canDecoders.delete(vehicle);
  }

  #writeTimedRecord(pending: PendingRecord, unit: TimeUnit | 'iso', basis: SourceTime['basis']): void {
    const { source, record } = pending;
    const { value } = record.time!;
    const timestampUs = toTimestampUs(value, unit === 'iso' ? 'us' : unit);
    source.monitor.recordTimeUnit(unit, basis);
    if (timestampUs !== undefined) this.writeRecord(pending, timestampUs);
    else
      this.services.rejections.report(
        { ...source, signalNames: record.names },
        'bad_timestamp',
        `in ${unit}, it is out of range`,
        String(value),
      );
  }

  #decodeFrame(
    source: MessageSource,
    { frame, time, vehicle }: FrameRecord,
    text: string,
    output: DecodedRecord[],
  ): void {
    const record: DecodedRecord = { vehicle, time, names: [], values: [], descriptions: undefined };
    const error = this.canDatabase
      ? this.#getCanDecoder(this.canDatabase, vehicle ?? source.vehicle).decodeFrame(frame, ({ name }, value) => {
          record.names.push(name);
          record.values.push(value);
        })
      : 'undefined id';
    if (error === 'undefined id') source.monitor.recordUndefinedId(frame);
    else if (error) this.services.rejections.report(source, 'bad_frame', `frame ${formatCanId(frame)}: ${error}`, text);
    else if (record.names.length > 0) output.push(record);
  }

  #getCanDecoder(database: CanDatabase, vehicle: string): CanDecoder<SignalDescription> {
    let decoder = this.#canDecoders.get(vehicle);
    if (decoder) return decoder;
    decoder = new CanDecoder(database, (description) => {
      this.services.descriptions.describeSignal(vehicle, description);
      return description;
    });
    this.#canDecoders.set(vehicle, decoder);
    return decoder;
  }
}
