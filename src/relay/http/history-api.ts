import { HISTORY_PATHS, type HistoryStatus } from '../../protocol/history';
import type { RelayClock } from '../clock';
import type { HistoryArchive } from '../history/history-archive';
import type { RelayLimits } from '../limits';
import type { Logger } from '../logger';
import { RunService, type RunServiceOptions } from '../runs/run-service';
import { SharedRuns } from '../runs/shared-runs';
import type { TeamStore } from '../team/team-store';
import type { AccessPolicy } from './access-policy';
import { ExportEndpoint } from './export/export-endpoint';
import { HistoryEndpoints } from './history-endpoints';
import { createDisabledError } from './history-request';
import { createImportRoutes } from './import-routes';
import { sendJson } from './responses';
import type { Route } from './route';
import { createRunRoutes } from './run-routes';

export interface HistoryApiOptions extends Pick<RunServiceOptions, 'defaultSetupNotes'> {
  /** Undefined if history is disabled. */
  archive: HistoryArchive | undefined;
  accessPolicy: AccessPolicy;
  teamStore: TeamStore;
  clock: RelayClock;
  limits: RelayLimits;
  logger: Logger;
}

export interface HistoryApi {
  routes: Route[];
  /** Undefined if history is disabled. */
  listRuns: RunService['listRuns'] | undefined;
  close(): void;
}

/** Creates the routes that read the archive, export it and edit its runs. */
export function createHistoryApi({
  archive,
  accessPolicy,
  teamStore,
  clock,
  limits,
  logger,
  defaultSetupNotes,
}: HistoryApiOptions): HistoryApi {
  const getNowUs = (): number => clock() + clock.stepUs;
  const sharedRuns = new SharedRuns(teamStore, (text) => accessPolicy.signText(text));
  const runService =
    archive && new RunService({ archive, gapUs: limits.runGapUs, getNowUs, logger, sharedRuns, defaultSetupNotes });
  const endpoints = archive && new HistoryEndpoints(archive, getNowUs, limits.maxReplays);
  const exportEndpoint = archive && runService && new ExportEndpoint(archive, runService, getNowUs);
  const createReadRoute = (path: string, handleRequest: Route['handleRequest']): Route => ({
    method: 'GET',
    path,
    access: 'token',
    handleRequest: archive ? handleRequest : () => Promise.reject(createDisabledError()),
  });
  const routes: Route[] = [
    {
      method: 'GET',
      path: HISTORY_PATHS.status,
      access: 'token',
      handleRequest({ request, response, query }) {
        const archiveStatus = archive?.getStatus();
        // The fields are listed, since the archive's directory is not for clients.
        const { storage = 'none', vehicles = [], sizeBytes = 0, maxBytes, warnings = [] } = archiveStatus ?? {};
        const canWrite = archive !== undefined && !accessPolicy.findWriteRejection(request, query);
        const status: HistoryStatus = { nowUs: getNowUs(), storage, vehicles, sizeBytes, maxBytes, warnings, canWrite };
        sendJson(response, 200, status);
      },
    },
    createReadRoute(HISTORY_PATHS.signals, (context) => endpoints?.handleSignalsRequest(context)),
    createReadRoute(HISTORY_PATHS.summaries, (context) => endpoints?.handleSummariesRequest(context)),
    createReadRoute(HISTORY_PATHS.samples, (context) => endpoints?.handleSamplesRequest(context)),
    createReadRoute(HISTORY_PATHS.export, (context) => exportEndpoint?.handleRequest(context)),
    ...createImportRoutes(archive, limits, getNowUs),
    ...createRunRoutes(runService, getNowUs),
  ];
  return { routes, listRuns: runService?.listRuns.bind(runService), close: () => runService?.close() };
}
