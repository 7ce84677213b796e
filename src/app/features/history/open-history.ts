import type { Run } from '../../../protocol/history';
import { intersectSpans, type Span } from '../../../time/span';
import { SECOND_US } from '../../../time/units';
import { persistMarkers } from '../../session/markers';
import type { Session } from '../../session/session';
import type { OpenMode, SessionManager } from '../../session/session-manager';
import { createArchive } from '../../sources/history/create-archive';
import {
  createHistorySession,
  type HistoryDataSource,
  type HistorySessionOptions,
} from '../../sources/history/history-data-source';
import { createWorkerReader } from '../../sources/history/worker-reader';
import { showSession } from '../../sources/shared/show-session';
import type { DisplayStore } from '../../ui/display-store';
import { formatDateTime } from '../../ui/format';
import type { Workspace } from '../../workspace/workspace';
import { reportRunBestLap } from './best-laps';
import type { HistoryServer } from './history-server';
import { showLinkInAddressBar } from './links';

/** A server cannot yet confirm that it has all samples this close to the present. */
const CONFIRMATION_DELAY_US = SECOND_US;
const MAX_RANGE_VEHICLES = 10;

export interface HistoryServices {
  sessions: SessionManager;
  workspace: Workspace;
  server: HistoryServer;
  /** Set when the address names the run, which may be on a wall. A wall never writes. */
  display?: DisplayStore;
}

/** Creates a session of the server's history, with the live session's markers. It does not show it. */
export async function createServerSession(
  { sessions: { live }, server }: Omit<HistoryServices, 'workspace'>,
  options: Pick<HistorySessionOptions, 'name' | 'vehicles' | 'range' | 'run' | 'continuesLive'>,
  signal: AbortSignal,
): Promise<Session<HistoryDataSource>> {
  const nowUs = live.source.nowUs() || (server.relay?.status.nowUs ?? Number.POSITIVE_INFINITY);
  const isOnCarClock = options.run && !server.relay;
  const range = isOnCarClock
    ? options.range
    : intersectSpans(options.range, { fromUs: 0, toUs: nowUs - CONFIRMATION_DELAY_US });
  if (!range) throw new Error('it has no samples yet');
  const address = server.getArchiveAddress(options.run !== undefined);
  const session = await createHistorySession(
    {
      ...options,
      range,
      windowUs: live.view.getState().windowUs,
      archive: createArchive(address),
      createReader: (closeSignal) => createWorkerReader(address, closeSignal),
    },
    signal,
  );
  persistMarkers(session, live.markerEdits, range);
  return session;
}

export function getRunTitle({ name, vehicle, fromUs }: Run): string {
  return name || `${vehicle} ${formatDateTime(fromUs)}`;
}

export async function openRun(
  services: HistoryServices,
  id: string,
  signal: AbortSignal,
  mode?: OpenMode,
): Promise<void> {
  const { server } = services;
  // A listed run may since have grown, or been merged or deleted.
  const run = await server.fetchRun(id, signal);
  const range = { fromUs: run.fromUs, toUs: run.toUs };
  const session = await createServerSession(
    services,
    { name: getRunTitle(run), vehicles: [run.vehicle], range, run },
    signal,
  );
  showSession(services, session, 'Run', mode);
  if (services.sessions.active.getState() === session) showLinkInAddressBar(session);
  if (server.relay?.status.canWrite && !services.display?.getState().isKiosk)
    reportRunBestLap(session, server.relay.client, run);
}

/** Opens `range` of `vehicles`, or of every vehicle if it is empty. */
export async function openRange(
  services: HistoryServices,
  range: Span,
  vehicles: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  const storedIds = services.server.getVehicleRanges().flatMap(({ id, fromUs }) => (fromUs < range.toUs ? id : []));
  const ids = vehicles.length > 0 ? vehicles : storedIds.slice(0, MAX_RANGE_VEHICLES);
  const session = await createServerSession(services, { name: ids.join(', '), vehicles: ids, range }, signal);
  showSession(services, session, 'Range');
  showLinkInAddressBar(session);
}
