import { MAX_STREAM_VEHICLES } from '../../protocol/request';
import type { ClientContext } from '../context';
import { getQueryLength, MAX_QUERY_LENGTH } from '../patterns';
import type { VehicleSubscription } from '../vehicle-subscription';
import { LiveConnection } from './live-connection';

/** The live connections, and the vehicles that each carries. */
export class ConnectionPool {
  connections: readonly LiveConnection[] = [];
  private vehicles: readonly VehicleSubscription[] = [];
  private grouping: 'shared' | 'separate' | undefined;

  constructor(
    private readonly context: ClientContext,
    private readonly onStreamOpen: (connection: LiveConnection) => void,
  ) {}

  update(): void {
    const { server, transport } = this.context;
    if (this.grouping !== (server.isRelay ? 'shared' : 'separate')) this.assignVehicles(this.vehicles);
    for (const [index, connection] of this.connections.entries()) {
      // Only the first connection uses SSE: a browser allows six HTTP/1.1 connections to a host, and backfills and
      // other tabs need some.
      connection.transport = transport === 'ws' || index > 0 ? 'ws' : 'sse';
      connection.update();
    }
  }

  /**
   * Assigns vehicles to connections. A relay carries many vehicles on one stream, and Mapache only one. The server is
   * assumed to be a relay until it responds.
   */
  assignVehicles(allVehicles: readonly VehicleSubscription[]): void {
    this.vehicles = allVehicles;
    this.grouping = this.context.server.isRelay ? 'shared' : 'separate';
    const groups: VehicleSubscription[][] = [];
    let groupQueryLength = 0;
    for (const vehicle of allVehicles) {
      const lastGroup = groups.at(-1);
      const addedLength = getQueryLength(vehicle.subscription);
      const fitsLastGroup =
        this.grouping === 'shared' &&
        lastGroup &&
        lastGroup.length < MAX_STREAM_VEHICLES &&
        groupQueryLength + addedLength <= MAX_QUERY_LENGTH;
      if (fitsLastGroup) lastGroup.push(vehicle);
      else groups.push([vehicle]);
      groupQueryLength = (fitsLastGroup ? groupQueryLength : 0) + addedLength;
    }
    const unusedConnections = new Set(this.connections);
    this.connections = groups.map((vehicles) => {
      const connection =
        [...unusedConnections].find((existing) => existing.vehicles.some((vehicle) => vehicles.includes(vehicle))) ??
        this.createConnection();
      unusedConnections.delete(connection);
      connection.vehicles = vehicles;
      return connection;
    });
    for (const connection of unusedConnections) connection.restart('it is no longer subscribed', true);
  }

  private createConnection(): LiveConnection {
    const connection: LiveConnection = new LiveConnection(this.context, () => this.onStreamOpen(connection));
    return connection;
  }
}
