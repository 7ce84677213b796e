import { Table2 } from 'lucide-react';
import { defineFeature } from '../../extension-api/feature';
import { definePanel } from '../../extension-api/panel-definition';
import { lazy } from '../../ui/lazy';
import { TableSettingsSchema } from './settings';

const tablePanel = definePanel({
  id: 'table',
  label: 'Table',
  icon: Table2,
  size: { w: 12, h: 8 },
  settings: TableSettingsSchema,
  View: lazy(() => import('./view').then(({ TableView }) => ({ default: TableView }))),
  Editor: lazy(() => import('./editor').then(({ TableEditor }) => ({ default: TableEditor }))),
});

export const tableFeature = defineFeature({ id: 'table', panels: [tablePanel] });
