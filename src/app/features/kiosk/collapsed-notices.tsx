import { Info } from 'lucide-react';
import { useEffect } from 'react';
import { useStore } from 'zustand';
import { type UserNotification, useNotifications } from '../../notifications/notification-store';

const COLLAPSE_DELAY_MS = 30_000;

/** Collapses `notification` after `COLLAPSE_DELAY_MS`. The delay restarts if its sender shows it again. */
function CollapseTimer({ notification }: { notification: UserNotification }) {
  const notifications = useNotifications();
  useEffect(() => {
    const timer = setTimeout(() => notifications.show({ ...notification, isCollapsed: true }), COLLAPSE_DELAY_MS);
    return () => clearTimeout(timer);
  }, [notifications, notification]);
  return null;
}

/**
 * Nobody dismisses a notice on an unattended screen, so each one collapses into a count. It is not discarded: pressing
 * the count shows the notices again.
 */
export function CollapsedNotices() {
  const notifications = useNotifications();
  const activeNotifications = useStore(notifications, (state) => state.notifications);
  const collapsed = activeNotifications.filter(({ isCollapsed }) => isCollapsed);
  const expandNotices = () => {
    for (const notification of collapsed) notifications.show({ ...notification, isCollapsed: false });
  };
  return (
    <>
      {activeNotifications.map(
        (notification) =>
          !notification.isCollapsed && <CollapseTimer key={notification.id} notification={notification} />,
      )}
      {collapsed.length > 0 && (
        <button type="button" className="button quiet" onClick={expandNotices}>
          <Info aria-hidden /> {collapsed.length} {collapsed.length === 1 ? 'notice' : 'notices'}
        </button>
      )}
    </>
  );
}
