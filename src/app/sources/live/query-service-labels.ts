import type { QueryServiceStatus } from '../../../client/types';

export const QUERY_SERVICE_LABELS: Record<QueryServiceStatus['state'], string> = {
  unused: 'Not in use',
  detecting: 'Connecting',
  available: 'Connected',
  absent: 'Not found',
  unauthorized: 'Needs a token',
  unreachable: 'Not answering',
};
