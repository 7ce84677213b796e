import { useStore } from 'zustand';
import { createStore, type StoreApi } from 'zustand/vanilla';
import { Emitter } from '../ui/emitter';
import { createServiceContext } from '../ui/service-context';
import type { Session } from './session';

/** Whether a session that is opened replaces the main one, or is compared with it. */
export type OpenMode = 'replace' | 'compare';

/** Which moments of a compared run and the main one are shown at the same time. */
export type Alignment = 'start' | 'first lap' | 'best lap' | 'clock';

/** A session that is overlaid on the main one. */
export interface ComparedRun {
  session: Session;
  /** Selects its colour and dash pattern. It is unique, and does not change when another run is closed. */
  styleIndex: number;
  alignment: Alignment;
  /** How much later than its alignment the run is shown. */
  offsetUs: number;
}

/** Holds the open sessions: the main one, those compared with it, and the live one, which always keeps receiving. */
export class SessionManager {
  /** The main session, whose time axis is on screen. */
  readonly active: StoreApi<Session>;
  /** It never includes the main session. */
  readonly compared = createStore<readonly ComparedRun[]>(() => []);
  /** Fires once for each session other than the live one, when it first becomes the main one or is compared. */
  readonly opened = new Emitter<Session>();

  constructor(readonly live: Session) {
    this.active = createStore(() => live);
  }

  /** The main session, and then the compared ones. */
  listShown(): Session[] {
    return [this.active.getState(), ...this.compared.getState().map(({ session }) => session)];
  }

  /** Makes `session` the main one. The previous one is closed, unless its source is live. */
  activate(session: Session): void {
    const previous = this.active.getState();
    const isNew = this.isNew(session);
    this.removeCompared(session);
    this.active.setState(session, true);
    if (isNew) this.opened.emit(session);
    if (previous !== session && !previous.source.isLive) previous.close();
  }

  /** Overlays `session` on the main one, unless it is already shown. */
  compare(session: Session): void {
    if (this.listShown().includes(session)) return;
    const runs = this.compared.getState();
    let styleIndex = 0;
    while (runs.some((run) => run.styleIndex === styleIndex)) styleIndex++;
    this.compared.setState([...runs, { session, styleIndex, alignment: 'start', offsetUs: 0 }], true);
    if (session !== this.live) this.opened.emit(session);
  }

  updateRun(session: Session, fields: Partial<Pick<ComparedRun, 'alignment' | 'offsetUs'>>): void {
    this.compared.setState((runs) => runs.map((run) => (run.session === session ? { ...run, ...fields } : run)), true);
  }

  /** Exchanges the main session with the compared `session`. All runs keep their offsets from one another. */
  makeMain(session: Session): void {
    const previous = this.active.getState();
    const runs = this.compared.getState();
    const promoted = runs.find((run) => run.session === session);
    if (!promoted) return;
    const { offsetUs } = promoted;
    const exchangeRun = (run: ComparedRun) =>
      run === promoted
        ? { ...run, session: previous, offsetUs: -offsetUs }
        : { ...run, offsetUs: run.offsetUs - offsetUs };
    this.compared.setState(runs.map(exchangeRun), true);
    this.active.setState(session, true);
  }

  /** Closes `session`, or only hides it if it is live. The first compared session replaces the main one. */
  close(session: Session): void {
    if (session === this.active.getState()) this.activate(this.compared.getState()[0]?.session ?? this.live);
    else if (this.removeCompared(session) && session !== this.live) session.close();
  }

  private isNew(session: Session): boolean {
    return session !== this.live && !this.listShown().includes(session);
  }

  /** Returns whether `session` was compared. */
  private removeCompared(session: Session): boolean {
    const runs = this.compared.getState().filter((run) => run.session !== session);
    if (runs.length === this.compared.getState().length) return false;
    this.compared.setState(runs, true);
    return true;
  }
}

export const [provideSessions, useSessions] = createServiceContext<SessionManager>('SessionManager');

/** The session on screen. */
export function useActiveSession(): Session {
  return useStore(useSessions().active);
}

export function useLiveSession(): Session {
  return useSessions().live;
}
