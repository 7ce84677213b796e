import * as v from 'valibot';
import { parseJson } from '../../protocol/record-buffer';
import {
  type ConnectedWall,
  WALL_FIELDS,
  type WallAssignment,
  type WallChanges,
  type WallStatus,
  WallStatusSchema,
} from '../../protocol/walls';
import { formatFieldKey } from '../../team/field-entries';
import type { TeamStore } from '../team/team-store';

export const MAX_WALL_COUNT = 100;
const MAX_REPLICA_COUNT = 32;
/** The walls of a replica that has not reported for this long are no longer listed. */
const REPLICA_TIMEOUT_MS = 7_000;

const ReportSchema = v.pipe(v.array(WallStatusSchema), v.maxLength(MAX_WALL_COUNT));

/** Knows the walls of all replicas. Their presence is only in memory; their assignments are team state. */
export class WallRegistry {
  /** The walls of this replica, by connection. */
  readonly localWalls = new Map<object, WallStatus>();
  readonly #reports = new Map<string, { walls: WallStatus[]; receivedMs: number }>();

  constructor(private readonly store: TeamStore) {}

  serializeReport(): string {
    return JSON.stringify([...this.localWalls.values()]);
  }

  /** Takes the result of another replica's `serializeReport`. An invalid one is ignored. */
  handleReport(replicaId: string, payload: string): void {
    const { success, output: walls } = v.safeParse(ReportSchema, parseJson(payload), { abortEarly: true });
    this.#deleteExpiredReports();
    if (success && (this.#reports.has(replicaId) || this.#reports.size < MAX_REPLICA_COUNT))
      this.#reports.set(replicaId, { walls, receivedMs: performance.now() });
  }

  listWalls(): ConnectedWall[] {
    this.#deleteExpiredReports();
    const statuses = [...this.localWalls.values(), ...this.#reports.values().flatMap(({ walls }) => walls)];
    return Array.from(
      Map.groupBy(statuses, ({ id }) => id),
      ([id, screens]) => ({ ...screens[0]!, screenCount: screens.length, assignment: this.getAssignment(id) }),
    ).sort((first, second) => first.name.localeCompare(second.name));
  }

  getAssignment(id: string): WallAssignment {
    const entries = this.store.read('walls');
    const fields = WALL_FIELDS.map((field) => [field, entries.get(formatFieldKey(field, id))?.value ?? null]);
    return Object.fromEntries(fields.filter(([, value]) => value !== null));
  }

  /** Returns why the changes were refused. */
  assignWall(id: string, changes: WallChanges): string | undefined {
    const entries = Object.entries(changes).map(([field, value]) => [formatFieldKey(field, id), value] as const);
    return this.store.write('walls', entries);
  }

  #deleteExpiredReports(): void {
    for (const [replicaId, { receivedMs }] of this.#reports)
      if (performance.now() - receivedMs > REPLICA_TIMEOUT_MS) this.#reports.delete(replicaId);
  }
}
