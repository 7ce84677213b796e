import { Info, X } from 'lucide-react';
import { useState } from 'react';
import { useStore } from 'zustand';
import { useShallow } from 'zustand/react/shallow';
import { useNotifications } from '../notifications/notification-store';
import { useLiveSession } from '../session/session-manager';
import { useIsKiosk } from '../ui/display-store';
import { IconButton } from '../ui/icon-button';
import './notification-list.css';

export function NotificationList() {
  const notifications = useNotifications();
  const isKiosk = useIsKiosk();
  const live = useLiveSession();
  const activeNotifications = useStore(notifications, (state) => state.notifications);
  const warnings = useStore(
    live.telemetry,
    useShallow(({ connection }) => connection.warnings),
  );
  const [dismissedWarnings, setDismissedWarnings] = useState<string[]>([]);
  // A warning that ends and later recurs is shown again.
  if (dismissedWarnings.some((text) => !warnings.includes(text)))
    setDismissedWarnings(dismissedWarnings.filter((text) => warnings.includes(text)));
  const rows = [
    ...warnings
      .filter((text) => !dismissedWarnings.includes(text))
      .map((text) => ({
        id: text,
        text,
        action: undefined,
        dismiss: () => setDismissedWarnings([...dismissedWarnings, text]),
      })),
    ...activeNotifications
      .filter(({ isCollapsed }) => !(isKiosk && isCollapsed))
      .map((notification) => ({
        ...notification,
        dismiss: () => notifications.dismiss(notification.id),
      })),
  ];
  return (
    <section className="notices" aria-label="Notices" aria-live="polite">
      {rows.map(({ id, text, action, dismiss }) => (
        <div key={id} className="notice">
          <Info aria-hidden />
          <p>{text}</p>
          {action && (
            <button type="button" className="button" onClick={action.run}>
              {action.label}
            </button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={dismiss} />
        </div>
      ))}
    </section>
  );
}
