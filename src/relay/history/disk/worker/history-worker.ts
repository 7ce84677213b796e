/** The entry point of the disk's worker thread. */
import { parentPort } from 'node:worker_threads';
import { serveArchive } from './archive-service';

serveArchive(parentPort!);
