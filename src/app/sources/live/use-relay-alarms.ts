import { useEffect, useState } from 'react';
import * as v from 'valibot';
import { useStore } from 'zustand';
import { createAuthorizationHeaders } from '../../../client/transport/streaming-request';
import { ALARMS_PATH, type AlarmLogResponse, AlarmLogSchema, type LoggedAlarm } from '../../../protocol/alarms';
import { MINUTE_US } from '../../../time/units';
import { isEqual } from '../../../util/equality';
import { getErrorMessage } from '../../../util/errors';
import type { Session } from '../../session/session';
import { resolvePanelVehicles, type VehicleFilter } from '../../session/vehicle-selection';
import type { TeamClient } from '../../storage/team-client';
import { useTeam } from '../../storage/use-team';
import { type LiveSource, useLiveSource } from './live-source';

const POLL_INTERVAL_MS = 10_000;
const REQUEST_TIMEOUT_MS = 10_000;
const LATE_DATA_MARGIN_US = 10 * MINUTE_US;
const MAX_ALARM_COUNT = 10_000;
const EMPTY_LOG: AlarmLogResponse = { alarms: [], warnings: [] };

/** Returns `known`, updated by the relay. Only the alarms that may still change are requested again. */
async function fetchAlarmLog(
  source: LiveSource,
  team: TeamClient | undefined,
  query: string,
  known: LoggedAlarm[],
): Promise<AlarmLogResponse> {
  const fromUs = known[0] ? known[0].startUs - LATE_DATA_MARGIN_US : 0;
  const path = `${ALARMS_PATH}?${query}&from_us=${fromUs}`;
  const response = await fetch(team ? team.getUrl(path) : source.name + path, {
    headers: team ? {} : createAuthorizationHeaders(source),
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  if (response.status === 404) return EMPTY_LOG;
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const { alarms, warnings } = v.parse(AlarmLogSchema, await response.json());
  const ids = new Set(alarms.map(({ id }) => id));
  const olderAlarms = known.filter(({ id, endUs = fromUs }) => endUs < fromUs && !ids.has(id));
  return { alarms: [...alarms, ...olderAlarms].slice(0, MAX_ALARM_COUNT), warnings };
}

/**
 * Polls the alarm log of the relay that checks the team's rules, or without a team, of the relay that sends the samples.
 * It is empty unless `session` is live, and undefined until the first response.
 */
export function useRelayAlarms(filter: VehicleFilter, session: Session): AlarmLogResponse | undefined {
  const source = useLiveSource();
  const team = useTeam();
  const isRelay = useStore(session.telemetry, ({ hasCatalogue }) => hasCatalogue === true);
  const vehicleIds = resolvePanelVehicles(filter, useStore(session.vehicleSelection));
  const hasLog = session.source.isLive && (isRelay || team !== undefined);
  const query = hasLog ? new URLSearchParams(vehicleIds.map((id) => ['vehicle', id])).toString() : '';
  const [state, setState] = useState<{ query: string; log: AlarmLogResponse }>();
  useEffect(() => {
    if (query === '') return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let isStopped = false;
    let log: AlarmLogResponse | undefined;
    const pollLog = async () => {
      const newLog = await fetchAlarmLog(source, team, query, log?.alarms ?? []).catch((error: unknown) => ({
        alarms: log?.alarms ?? [],
        warnings: [
          `Earlier alarms may be missing: the relay's log did not load (${getErrorMessage(error)}). Retrying.`,
        ],
      }));
      if (isStopped) return;
      if (!isEqual(newLog, log)) setState({ query, log: newLog });
      log = newLog;
      timer = setTimeout(pollLog, POLL_INTERVAL_MS);
    };
    void pollLog();
    return () => {
      isStopped = true;
      clearTimeout(timer);
    };
  }, [source, team, query]);
  if (query === '') return EMPTY_LOG;
  return state?.query === query ? state.log : undefined;
}
