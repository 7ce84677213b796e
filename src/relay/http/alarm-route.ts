import { ALARMS_PATH } from '../../protocol/alarms';
import type { AlarmService } from '../alarms/alarm-service';
import { HttpError } from './http-error';
import { sendJson } from './responses';
import type { Route } from './route';

export function createAlarmRoute(alarms: AlarmService): Route {
  return {
    method: 'GET',
    path: ALARMS_PATH,
    access: 'token',
    handleRequest: ({ response, query }) => {
      const fromUs = Number(query.get('from_us') ?? 0);
      if (!Number.isFinite(fromUs)) throw new HttpError(400, 'from_us must be a number of microseconds since 1970');
      sendJson(response, 200, alarms.getLog(query.getAll('vehicle'), fromUs));
    },
  };
}
