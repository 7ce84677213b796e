import type { ReactNode } from 'react';
import type { Span } from '../../time/span';
import type { OpenMode } from '../session/session-manager';
import type { Job, JobControl } from '../ui/job';

/** A row of the list of runs, recordings and logs. Each of its functions rejects with a message for the user. */
export interface SessionEntry extends Span {
  /** Unique within its `origin`. */
  id: string;
  /** Where it is stored, in the user's words. */
  origin: string;
  /** Empty until the user names it. */
  name: string;
  vehicles: readonly string[];
  /** Shown after `origin`, and searched. */
  note?: string;
  /** Whether it is still growing. */
  isRecording?: boolean;
  /** Controls that are shown before the row's own buttons. */
  controls?: ReactNode;
  open(control: JobControl, mode?: OpenMode): Promise<void>;
  rename?(name: string, previousName: string): Promise<void>;
  remove?(): Promise<void>;
}

export interface SessionListProps {
  /** The list's job, whose progress or error it shows. */
  job: Job;
  /** Replaces the entries of `featureId`. The function keeps its identity. */
  onEntries(featureId: string, entries: readonly SessionEntry[]): void;
}

/** The command that opens the list. */
export const SESSION_LIST_COMMAND_ID = 'runs';
