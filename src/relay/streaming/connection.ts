import type { ServerNotice } from '../../protocol/messages';
import type { IngestedSample } from '../history/sample';

/**
 * One client's SSE or WebSocket connection. A write resolves when the operating system has accepted the data, and may
 * never resolve once the socket has closed.
 */
export interface ClientConnection {
  /** Sends a message of the protocol extension. */
  sendMessage(type: string, text: string): Promise<void>;
  /** Sends a fragment of Mapache's backfill array. */
  sendArrayFragment(text: string, position: { isFirst: boolean; isLast: boolean; cursorUs?: number }): Promise<void>;
  /** Sends live samples in Mapache's format. */
  sendRows(samples: readonly IngestedSample[]): Promise<void>;
  sendKeepAlive(): Promise<void>;
  /** Closes after pending writes. Sends `notice` first, if it is given and the stream's format allows it. */
  end(notice?: ServerNotice): void;
  destroy(): void;
  onClose(listener: () => void): void;
}
