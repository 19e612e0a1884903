/** A transcript's text, as UTF-8, which can be read any number of times. */
export interface TranscriptText {
  /** How messages name it. */
  label: string;
  chunks(): AsyncIterable<Uint8Array>;
  /** Where it lies. A stream lies nowhere. */
  folder?: TranscriptFolder;
}

/** Why a file is not read, in words that can follow "but". */
export interface Unread {
  problem: string;
}

/** The files that a transcript may refer to, by paths from its own. Asking again gives the same answer. */
export interface TranscriptFolder {
  /** The name of the transcript's own file. */
  fileName: string;
  bytes(path: string): Promise<Uint8Array | Unread>;
  /** All paths to one file give the same object. */
  text(path: string): Promise<TranscriptText | Unread>;
}
