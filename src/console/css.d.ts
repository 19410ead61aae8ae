// The build gathers the imported style sheets into one file.
declare module '*.css';
