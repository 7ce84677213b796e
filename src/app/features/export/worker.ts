import { expose } from 'comlink';
import { createExportBlob } from './export-file';

expose(createExportBlob);
