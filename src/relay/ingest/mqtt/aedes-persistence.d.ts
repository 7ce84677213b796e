// The package has this module's declarations, but not at the path where TypeScript looks for them.
declare module 'aedes-persistence/asyncPersistence.js' {
  export { default } from 'aedes-persistence/types/asyncPersistence';
}
