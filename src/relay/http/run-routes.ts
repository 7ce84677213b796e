import * as v from 'valibot';
import { isValidName } from '../../decoders/mqtt-payload';
import { HISTORY_PATHS, RUN_TEXT_LIMITS, type RunQuery, type RunTextField } from '../../protocol/history';
import { MAX_AUTHOR_LENGTH } from '../../protocol/team';
import { HOUR_US } from '../../time/units';
import type { RunService } from '../runs/run-service';
import { RUN_TEXT_FIELDS } from '../runs/split-runs';
import { createDisabledError, parseCountParameter, parseSpanParameters } from './history-request';
import { HttpError } from './http-error';
import { readJsonBody } from './json-body';
import { sendJson } from './responses';
import type { RequestContext, Route } from './route';

const MAX_LIST_LIMIT = 10_000;
const MAX_SEARCH_LENGTH = 200;
const MAX_MERGED_RUNS = 500;
const MAX_LAP_US = 24 * HOUR_US;

const SINGLE_LINE_PATTERN = /^\P{Cc}*$/u;
const MULTILINE_PATTERN = /^[\P{Cc}\t\r\n]*$/u;

function createTextSchema(field: RunTextField, pattern: RegExp): v.GenericSchema<unknown, string | undefined> {
  const maxLength = RUN_TEXT_LIMITS[field];
  return v.optional(
    v.pipe(
      v.string('must be a string'),
      v.trim(),
      v.maxLength(maxLength, `must have at most ${maxLength} characters`),
      v.regex(pattern, 'must not contain control characters'),
    ),
  );
}

function describeObjectIssue({ expected, path }: v.BaseIssue<unknown>): string {
  if (!path) return 'must be a JSON object';
  return expected === 'never' ? 'is not a field that can be set' : 'is required';
}

const LAP_MESSAGE = `must be null, or an integer from 1 to ${MAX_LAP_US}`;
const changeFields = {
  name: createTextSchema('name', SINGLE_LINE_PATTERN),
  driver: createTextSchema('driver', SINGLE_LINE_PATTERN),
  venue: createTextSchema('venue', SINGLE_LINE_PATTERN),
  setupNotes: createTextSchema('setupNotes', MULTILINE_PATTERN),
  comment: createTextSchema('comment', MULTILINE_PATTERN),
  bestLapUs: v.nullish(
    v.pipe(
      v.number(LAP_MESSAGE),
      v.transform(Math.round),
      v.minValue(1, LAP_MESSAGE),
      v.maxValue(MAX_LAP_US, LAP_MESSAGE),
    ),
  ),
};
const PreviousSchema = v.record(
  v.picklist(RUN_TEXT_FIELDS, 'is not a text field'),
  v.string('must be a string'),
  'must be a JSON object',
);
const ChangesSchema = v.strictObject({ ...changeFields, previous: v.optional(PreviousSchema) }, describeObjectIssue);
const StartSchema = v.strictObject(
  {
    ...changeFields,
    vehicle: v.pipe(
      v.string('must be a string'),
      v.check((id) => isValidName(id), 'is not a valid vehicle id'),
    ),
  },
  describeObjectIssue,
);
const IDS_MESSAGE = `must be a list of 2 to ${MAX_MERGED_RUNS} different run ids`;
const MergeSchema = v.strictObject(
  {
    ids: v.pipe(
      v.array(v.string('must be a string'), IDS_MESSAGE),
      v.check((ids) => new Set(ids).size >= 2 && ids.length <= MAX_MERGED_RUNS, IDS_MESSAGE),
    ),
  },
  describeObjectIssue,
);

function parseRunQuery(query: URLSearchParams, nowUs: number): RunQuery {
  const search = query.get('search') ?? '';
  if (search.length > MAX_SEARCH_LENGTH)
    throw new HttpError(400, `search must have at most ${MAX_SEARCH_LENGTH} characters`);
  return {
    vehicle: query.get('vehicle_id') || undefined,
    ...parseSpanParameters(query, nowUs),
    search,
    limit: parseCountParameter(query, 'limit', MAX_LIST_LIMIT),
  };
}

function getRunId({ query }: RequestContext): string {
  const id = query.get('id');
  if (!id) throw new HttpError(400, 'id is required');
  return id;
}

function getAuthor({ query }: RequestContext): string {
  const author = query.get('author') ?? '';
  if (author.length > MAX_AUTHOR_LENGTH)
    throw new HttpError(400, `author must have at most ${MAX_AUTHOR_LENGTH} characters`);
  return author;
}

/** `runService` is undefined if history is disabled. */
export function createRunRoutes(runService: RunService | undefined, getNowUs: () => number): Route[] {
  const getService = (): RunService => {
    if (!runService) throw createDisabledError();
    return runService;
  };
  const createRoute = (
    method: Route['method'],
    path: string,
    getBody: (context: RequestContext) => Promise<object>,
  ): Route => ({
    method,
    path,
    access: method === 'GET' ? 'token' : 'write',
    handleRequest: async (context) => sendJson(context.response, 200, await getBody(context)),
  });
  return [
    createRoute('GET', HISTORY_PATHS.runs, async ({ query }) => {
      const runQuery = parseRunQuery(query, getNowUs());
      return runService ? runService.listRuns(runQuery) : { runs: [], totalCount: 0 };
    }),
    createRoute('POST', HISTORY_PATHS.runs, async (context) => {
      const { vehicle, ...changes } = await readJsonBody(context.request, StartSchema);
      return getService().startRun(vehicle, changes, getAuthor(context));
    }),
    createRoute('GET', HISTORY_PATHS.run, (context) => getService().getRun(getRunId(context))),
    createRoute('PATCH', HISTORY_PATHS.run, async (context) =>
      getService().updateRun(getRunId(context), await readJsonBody(context.request, ChangesSchema), getAuthor(context)),
    ),
    createRoute('DELETE', HISTORY_PATHS.run, (context) => getService().deleteRun(getRunId(context))),
    createRoute('POST', HISTORY_PATHS.mergeRuns, async (context) =>
      getService().mergeRuns((await readJsonBody(context.request, MergeSchema)).ids, getAuthor(context)),
    ),
  ];
}
