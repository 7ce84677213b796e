import { Turtle } from 'lucide-react';
import { useStore } from 'zustand';
import { defineFeature } from '../../extension-api/feature';
import { useLiveSession } from '../../session/session-manager';
import './overload.css';

const DETAIL = 'Scrolling, history and recording are slowed, so that values and alarms stay current.';

function OverloadIndicator() {
  if (!useStore(useLiveSession().telemetry, (state) => state.isOverloaded)) return null;
  return (
    <div className="overload-indicator" role="note" title={DETAIL}>
      <Turtle aria-hidden />
      <span>
        <strong>Slow computer</strong> {DETAIL}
      </span>
    </div>
  );
}

export const overloadFeature = defineFeature({
  id: 'overload',
  slots: { toolbarStatus: OverloadIndicator, kioskStatus: OverloadIndicator },
});
