import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import * as v from 'valibot';
import { DescriptionSchema, isValidName, MAX_TIMESTAMP_US } from '../../decoders/mqtt-payload';
import { ColumnRecordDecoder } from '../../protocol/column-records';
import { ProtocolError } from '../../protocol/columns';
import { COLUMN_RECORDS_CONTENT_TYPE } from '../../protocol/history';
import {
  IMPORT_PATHS,
  type LogColumns,
  MAX_IMPORT_BYTES,
  MAX_IMPORT_SAMPLES,
  MAX_PROBE_SIGNALS,
} from '../../protocol/log-import';
import { ALL_TIME } from '../../time/span';
import type { HistoryArchive } from '../history/history-archive';
import { MIB, type RelayLimits } from '../limits';
import { createDisabledError, parseHistoryQuery } from './history-request';
import { HttpError } from './http-error';
import { readBodyChunks, readJsonBody } from './json-body';
import { sendJson } from './responses';
import type { RequestContext, Route } from './route';

const MAX_CONCURRENT_REQUESTS = 2;
const MAX_CONFIRMATION_BYTES = 2 * MIB;
const MAX_CONFIRMED_SPANS = 10_000;
/** A small record can repeat a large column, so the sample limit is checked after this many bytes. */
const DECODE_STEP_BYTES = 128;

const nameSchema = v.custom<string>(isValidName, 'is not a valid name');
const HeaderSchema = v.object({ name: nameSchema });

function validateColumns(header: unknown, [timeUs, values]: Float64Array[]): LogColumns {
  if (!v.is(HeaderSchema, header) || !timeUs?.length || !values)
    throw new HttpError(400, 'each record must have a valid name, and non-empty columns of times and values');
  const isValidTime = (atUs: number, index: number): boolean =>
    Number.isInteger(atUs) && Math.abs(atUs) <= MAX_TIMESTAMP_US && (index === 0 || atUs >= timeUs[index - 1]!);
  if (!timeUs.every(isValidTime))
    throw new HttpError(400, `the times of ${JSON.stringify(header.name)} must be whole µs in ascending order`);
  return { name: header.name, timeUs, values };
}

async function readLogColumns(request: IncomingMessage, maxSignals: number): Promise<LogColumns[]> {
  if (request.headers['content-type'] !== COLUMN_RECORDS_CONTENT_TYPE)
    throw new HttpError(415, `Content-Type must be ${COLUMN_RECORDS_CONTENT_TYPE}`);
  const decoder = new ColumnRecordDecoder(MAX_IMPORT_BYTES);
  const signals: LogColumns[] = [];
  let sampleCount = 0;
  try {
    for await (const chunk of readBodyChunks(request, MAX_IMPORT_BYTES)) {
      for (let offset = 0; offset < chunk.length; offset += DECODE_STEP_BYTES) {
        for (const { header, columns } of decoder.push(chunk.subarray(offset, offset + DECODE_STEP_BYTES))) {
          sampleCount += columns[0]?.length ?? 0;
          if (sampleCount > MAX_IMPORT_SAMPLES || signals.length === maxSignals)
            throw new HttpError(
              413,
              `a request may have at most ${MAX_IMPORT_SAMPLES} samples and ${maxSignals} signals`,
            );
          signals.push(validateColumns(header, columns));
        }
      }
    }
  } catch (error) {
    throw error instanceof ProtocolError ? new HttpError(400, error.message) : error;
  }
  if (decoder.hasPartialRecord) throw new HttpError(400, 'the body ends within a record');
  return signals;
}

function parseMicroseconds(query: URLSearchParams, key: string, defaultUs?: number): number {
  if (!query.has(key) && defaultUs !== undefined) return defaultUs;
  const text = query.get(key) ?? '';
  if (!/^-?\d{1,16}$/.test(text)) throw new HttpError(400, `${key} must be an integer`);
  return Number(text);
}

function createConfirmationSchema(maxSignals: number, nowUs: number) {
  const timeSchema = v.pipe(
    v.number('must be a number'),
    v.check((timeUs) => Number.isInteger(timeUs) && timeUs >= 0 && timeUs <= nowUs, 'must be whole µs in the past'),
  );
  return v.object({
    vehicle: nameSchema,
    names: v.pipe(v.array(nameSchema), v.maxLength(maxSignals, `must have at most ${maxSignals} entries`)),
    spans: v.pipe(
      v.array(v.object({ fromUs: timeSchema, toUs: timeSchema })),
      v.maxLength(MAX_CONFIRMED_SPANS, `must have at most ${MAX_CONFIRMED_SPANS} entries`),
    ),
    description: v.optional(DescriptionSchema),
  });
}

/** `archive` is undefined if history is disabled. */
export function createImportRoutes(
  archive: HistoryArchive | undefined,
  { maxVehicles, maxVehicleSignals }: RelayLimits,
  getNowUs: () => number,
): Route[] {
  const relayId = randomUUID();
  let requestCount = 0;
  const createRoute = (
    path: string,
    getBody: (context: RequestContext, archive: HistoryArchive) => Promise<object>,
  ): Route => ({
    method: 'POST',
    path,
    access: 'write',
    async handleRequest(context) {
      if (!archive) throw createDisabledError();
      if (path !== IMPORT_PATHS.align && context.query.get('relay_id') !== relayId)
        throw new HttpError(
          409,
          "the relay restarted, or another replica answered. Import again, at each replica's own address",
        );
      if (requestCount >= MAX_CONCURRENT_REQUESTS)
        throw new HttpError(503, `${MAX_CONCURRENT_REQUESTS} imports are in progress. Try again when one has finished`);
      requestCount++;
      try {
        sendJson(context.response, 200, await getBody(context, archive));
      } finally {
        requestCount--;
      }
    },
  });
  const validateVehicle = (vehicle: unknown): string => {
    if (!isValidName(vehicle)) throw new HttpError(400, 'vehicle_id is not a valid vehicle id');
    const { vehicles } = archive!.getStatus();
    if (vehicles.length >= maxVehicles && !vehicles.some(({ id }) => id === vehicle))
      throw new HttpError(409, `history already has ${maxVehicles} vehicles`);
    return vehicle;
  };
  return [
    createRoute(IMPORT_PATHS.align, async ({ request, query }, archive) => {
      const { vehicle, fromUs, toUs } = parseHistoryQuery(query, getNowUs(), archive);
      const probes = await readLogColumns(request, MAX_PROBE_SIGNALS);
      return { alignments: await archive.findAlignments(vehicle, probes, { fromUs, toUs }), relayId };
    }),
    createRoute(IMPORT_PATHS.samples, async ({ request, query }, archive) => {
      const vehicle = validateVehicle(query.get('vehicle_id'));
      const carOffsetUs = parseMicroseconds(query, 'car_offset_us');
      const ingestOffsetUs = parseMicroseconds(query, 'ingest_offset_us');
      const fromUs = parseMicroseconds(query, 'from_us', ALL_TIME.fromUs);
      const toUs = parseMicroseconds(query, 'to_us', ALL_TIME.toUs);
      const blocks = (await readLogColumns(request, maxVehicleSignals)).map(({ name, timeUs, values }) => ({
        name,
        values,
        carUs: timeUs.map((atUs) => atUs + carOffsetUs),
        ingestUs: timeUs.map((atUs) => atUs + ingestOffsetUs),
      }));
      return { addedCount: await archive.importSamples(vehicle, blocks, { fromUs, toUs }) };
    }),
    createRoute(IMPORT_PATHS.confirm, async ({ request }, archive) => {
      const schema = createConfirmationSchema(maxVehicleSignals, getNowUs());
      const confirmation = await readJsonBody(request, schema, MAX_CONFIRMATION_BYTES);
      validateVehicle(confirmation.vehicle);
      await archive.confirmImport(confirmation);
      return {};
    }),
  ];
}
