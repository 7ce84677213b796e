import { homedir } from 'node:os';
import { join } from 'node:path';

/** Returns `--state-dir`, or its default. */
export function resolveStateDirectory(stateDir: string | undefined): string {
  return stateDir ?? join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'pitwall');
}
