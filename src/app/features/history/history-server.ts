import type { RelayHistoryClient } from '../../../client/servers/relay/history-client';
import type { HistoryStatus, Run, RunList } from '../../../protocol/history';
import type { Span } from '../../../time/span';
import type { ArchiveAddress } from '../../sources/history/create-archive';

/** A server that stores runs: a relay with disk history, or Mapache with its query service. */
export interface HistoryServer {
  /** What the user calls it. */
  label: string;
  /** Set only for a relay, which alone can change runs. */
  relay?: { client: RelayHistoryClient; status: HistoryStatus };
  /** The longest range that scrolling back from live opens. */
  maxScrollBackUs: number;
  /** `isRun` is true if the times to be queried are those of a run, which on Mapache are on the car's clock. */
  getArchiveAddress(isRun: boolean): ArchiveAddress;
  /** The range that the server may have of each vehicle. */
  getVehicleRanges(): (Span & { id: string })[];
  /** A server that cannot search may ignore `search`. */
  listRuns(search: string, signal: AbortSignal): Promise<RunList>;
  fetchRun(id: string, signal: AbortSignal): Promise<Run>;
}
