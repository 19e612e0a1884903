export { Timeline as Conversation } from "../timeline/view.tsx";
