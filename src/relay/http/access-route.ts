import { ACCESS_PATH, type AccessStatus } from '../../protocol/access';
import type { AccessPolicy } from './access-policy';
import { sendJson } from './responses';
import type { Route } from './route';

export function createAccessRoute(accessPolicy: AccessPolicy): Route {
  return {
    method: 'GET',
    path: ACCESS_PATH,
    access: 'token',
    handleRequest({ request, response, query }) {
      const writeError = accessPolicy.findWriteRejection(request, query)?.error;
      sendJson(response, 200, { writeError, readToken: accessPolicy.readToken } satisfies AccessStatus);
    },
  };
}
