import { parseJson } from '../../protocol/record-buffer';
import { TEAM_HEARTBEAT_INTERVAL_MS, type TeamClientMessage, type TeamServerMessage } from '../../protocol/team';
import { isRecord } from '../../util/equality';

const SILENCE_TIMEOUT_MS = 2.5 * TEAM_HEARTBEAT_INTERVAL_MS;
/** The first message has the whole state, which takes long on a slow link, so its timeout doubles up to this. */
const MAX_WELCOME_TIMEOUT_MS = 80_000;
const RETRY_DELAY_MS = 500;
const REFUSED_RETRY_DELAY_MS = 10_000;

export interface TeamTransportListener<Incoming = TeamServerMessage> {
  onMessage(message: Incoming): void;
  onClose(): void;
}

/** A connection to the relay that reconnects by itself. Each connection starts with a `welcome` or a `refusal`. */
export interface TeamTransport<Outgoing = TeamClientMessage> {
  send(message: Outgoing): void;
  reconnect(): void;
}

export function openTeamSocket<Incoming = TeamServerMessage, Outgoing = TeamClientMessage>(
  getUrl: () => string,
  listener: TeamTransportListener<Incoming>,
): TeamTransport<Outgoing> & { close(): void } {
  let socket: WebSocket;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let welcomeTimeoutMs = SILENCE_TIMEOUT_MS;
  const setTimer = (action: () => void, delayMs: number) => {
    clearTimeout(timer);
    timer = setTimeout(action, delayMs);
  };
  const close = () => {
    clearTimeout(timer);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  };
  const disconnect = (retryDelayMs: number) => {
    close();
    setTimer(connect, retryDelayMs * (1 + Math.random()));
    listener.onClose();
  };
  const retry = () => disconnect(RETRY_DELAY_MS);
  const connect = () => {
    socket = new WebSocket(getUrl());
    socket.onclose = retry;
    socket.onopen = () => {
      setTimer(retry, welcomeTimeoutMs);
      welcomeTimeoutMs = Math.min(2 * welcomeTimeoutMs, MAX_WELCOME_TIMEOUT_MS);
    };
    socket.onmessage = ({ data }) => {
      const message = parseJson(data);
      if (!isRecord(message)) return;
      setTimer(retry, SILENCE_TIMEOUT_MS);
      if (message.type === 'heartbeat') welcomeTimeoutMs = SILENCE_TIMEOUT_MS;
      listener.onMessage(message as Incoming);
      if (message.type === 'refusal') disconnect(REFUSED_RETRY_DELAY_MS);
    };
    setTimer(retry, SILENCE_TIMEOUT_MS);
  };
  connect();
  return { send: (message) => socket.send(JSON.stringify(message)), reconnect: () => disconnect(0), close };
}
