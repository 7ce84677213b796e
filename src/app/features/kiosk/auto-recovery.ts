/** Hooks that keep an unattended kiosk screen showing live data. */

import { useEffect, useEffectEvent } from 'react';
import type { WallAssignment } from '../../../protocol/walls';
import { getErrorMessage } from '../../../util/errors';
import { useNotifications } from '../../notifications/notification-store';
import { useActiveSession, useSessions } from '../../session/session-manager';
import { useDialogs } from '../../ui/dialog-store';
import { useDisplay } from '../../ui/display-store';
import { getCurrentPage, useWorkspace } from '../../workspace/workspace';

const IDLE_TIMEOUT_MS = 20_000;
const WAKE_LOCK_NOTIFICATION_ID = 'wake-lock';
const INPUT_EVENT_TYPES = ['pointerdown', 'pointermove', 'wheel', 'keydown'];

/** After `IDLE_TIMEOUT_MS` without input, reverts the effects of accidental input and returns to the live view. */
export function useReturnToLive(assignment: WallAssignment): void {
  const getAssignment = useEffectEvent(() => assignment);
  const sessions = useSessions();
  const workspace = useWorkspace();
  const dialogs = useDialogs();
  const display = useDisplay();
  useEffect(() => {
    const { live } = sessions;
    const { view, vehicleSelection } = live;
    const scrolledElements = new Set<Element>();
    const { windowUs } = view.getState();
    const ownVehicle = vehicleSelection.getState().selected;
    const controller = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    let pageId: string | undefined;
    const restoreLiveView = () => {
      if (!sessions.active.getState().source.isLive && vehicleSelection.getState().vehicles.length > 0)
        sessions.activate(live);
      view.goLive();
      view.setState({ windowUs });
      const { vehicle: selected = ownVehicle, pageId: assignedPageId, rotateS } = getAssignment();
      if (vehicleSelection.getState().selected !== selected) vehicleSelection.setState({ selected });
      dialogs.close();
      display.setState({ isDrawerOpen: false });
      for (const element of scrolledElements) element.scrollTo(0, 0);
      scrolledElements.clear();
      if (pageId !== undefined) workspace.setState({ pageId: (!rotateS && assignedPageId) || pageId });
      pageId = undefined;
      document.documentElement.dataset.idle = 'true';
    };
    const restartIdleTimer = () => {
      clearTimeout(timer);
      timer = setTimeout(restoreLiveView, IDLE_TIMEOUT_MS);
      document.documentElement.dataset.idle = 'false';
    };
    for (const type of INPUT_EVENT_TYPES) {
      const handleInput = () => {
        pageId ??= workspace.getState().pageId;
        restartIdleTimer();
      };
      window.addEventListener(type, handleInput, { signal: controller.signal, capture: true, passive: true });
    }
    const handleScroll = ({ target }: Event) =>
      pageId !== undefined && target instanceof Element && scrolledElements.add(target);
    window.addEventListener('scroll', handleScroll, { signal: controller.signal, capture: true });
    restartIdleTimer();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [sessions, workspace, dialogs, display]);
}

/** On a live view, a mouse left over a chart would make every readout show the past value under the pointer. */
export function useDisableLiveHover(): void {
  const { view } = useActiveSession();
  useEffect(() => {
    const clearLiveHover = () => {
      const { pausedSpan, hoverFraction } = view.getState();
      if (!pausedSpan && hoverFraction !== undefined) view.setState({ hoverFraction: undefined });
    };
    clearLiveHover();
    return view.subscribe(clearLiveHover);
  }, [view]);
}

/**
 * A dropped signal would edit the layout, a dropped file would replace the live view, and a dropped link would navigate
 * away.
 */
export function useDisableDragAndDrop(): void {
  useEffect(() => {
    const controller = new AbortController();
    const cancelEvent = (event: Event) => {
      event.preventDefault();
      event.stopPropagation();
    };
    for (const type of ['dragstart', 'dragover', 'drop'])
      window.addEventListener(type, cancelEvent, { signal: controller.signal, capture: true });
    return () => controller.abort();
  }, []);
}

/** Switches to the next page every `intervalMs`, unless the view is paused. */
export function usePageRotation(intervalMs: number | undefined): void {
  const workspace = useWorkspace();
  const { view } = useActiveSession();
  useEffect(() => {
    if (intervalMs === undefined) return;
    const timer = setInterval(() => {
      if (view.getState().pausedSpan) return;
      const { pages } = workspace.getState().layout;
      workspace.setState({
        pageId: pages[(pages.indexOf(getCurrentPage(workspace.getState())) + 1) % pages.length]!.id,
      });
    }, intervalMs);
    return () => clearInterval(timer);
  }, [workspace, view, intervalMs]);
}

/**
 * Keeps the screen on, or says that it may sleep. The API needs a secure context, and the browser releases the lock
 * whenever the page is hidden.
 */
export function useWakeLock(): void {
  const notifications = useNotifications();
  useEffect(() => {
    const controller = new AbortController();
    const dismissNotice = () => notifications.dismiss(WAKE_LOCK_NOTIFICATION_ID);
    const showNotice = (cause: string) => {
      const text = `This screen may go to sleep, because ${cause}. Turn off sleep and the screen saver in its settings.`;
      if (!controller.signal.aborted) notifications.show({ id: WAKE_LOCK_NOTIFICATION_ID, text });
    };
    let lock: WakeLockSentinel | undefined;
    const acquireLock = async () => {
      if (document.hidden) return;
      if (!window.isSecureContext) return showNotice('browsers keep it awake only for an https:// address');
      try {
        lock = await navigator.wakeLock.request();
        if (controller.signal.aborted) await lock.release();
        else dismissNotice();
      } catch (error) {
        showNotice(`the browser did not agree to keep it awake (${getErrorMessage(error)})`);
      }
    };
    document.addEventListener('visibilitychange', acquireLock, controller);
    void acquireLock();
    return () => {
      controller.abort();
      dismissNotice();
      void lock?.release();
    };
  }, [notifications]);
}
