import { type ClientRequest, get } from 'node:http';
import { getSampleKey } from './mapache-model';

/**
 * Imitates a browser's `EventSource`: it dispatches complete events, and after a disconnect resumes from the last event
 * id. It reconnects sooner than a browser, which can only improve its results.
 */
export function startEventSourceClient(server, vehicle) {
  const keys = [];
  let lastEventId: string | undefined;
  let request: ClientRequest;
  let timer: NodeJS.Timeout;
  const dispatchEvent = (event) => {
    lastEventId = /^id: (.*)$/m.exec(event)?.[1] ?? lastEventId;
    const data = /^data: (.*)$/m.exec(event)?.[1];
    for (const row of data ? [JSON.parse(data)].flat() : [])
      keys.push(getSampleKey(row.vehicle_id, row.name, row.timestamp));
  };
  const connect = () => {
    const headers = lastEventId ? { 'Last-Event-ID': lastEventId } : {};
    let chunks = [];
    request = get(
      `${server}/live/sse?vehicle_id=${vehicle}&signals=*&backfill=0`,
      { headers, agent: false },
      (response) => {
        response.setEncoding('utf8').on('error', () => {});
        response.on('data', (text) => {
          chunks.push(text);
          if (!text.includes('\n')) return;
          const events = chunks.join('').split('\n\n');
          chunks = events.splice(-1);
          events.forEach(dispatchEvent);
        });
      },
    );
    request.on('error', () => {});
    request.on('close', () => {
      timer = setTimeout(connect, 250);
    });
  };
  connect();
  return {
    keys,
    close() {
      clearTimeout(timer);
      request.removeAllListeners('close').destroy();
    },
  };
}
