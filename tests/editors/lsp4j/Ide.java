import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.eclipse.lsp4j.*;
import org.eclipse.lsp4j.jsonrpc.json.MessageJsonHandler;
import org.eclipse.lsp4j.launch.LSPLauncher;
import org.eclipse.lsp4j.services.LanguageClient;
import org.eclipse.lsp4j.services.LanguageServer;

/** Starts the server from the template, and offers only what LSP4IJ lets a user reach. */
public class Ide implements LanguageClient {
    static final int PATIENCE_SECONDS = 60;
    static final int MOST_ACTIONS = 20;

    record Picker(List<String> titles, CompletableFuture<MessageActionItem> answer) {
        void choose(String start) {
            answer.complete(new MessageActionItem(first(titles, it -> it.startsWith(start))));
        }
    }

    final Map<String, List<Diagnostic>> diagnostics = new ConcurrentHashMap<>();
    final BlockingQueue<String> messages = new LinkedBlockingQueue<>();
    final BlockingQueue<Picker> pickers = new LinkedBlockingQueue<>();
    final BlockingQueue<ShowDocumentParams> shown = new LinkedBlockingQueue<>();
    final BlockingQueue<ProgressParams> progressBars = new LinkedBlockingQueue<>();
    final AtomicInteger lensRefreshes = new AtomicInteger();
    final Process process;
    final LanguageServer server;
    final List<String> commands;
    volatile JsonObject settings;

    Ide(Path template, Path capabilities, Path project) throws Exception {
        settings = read(template.resolve("settings.json"));
        var programs = read(template.resolve("template.json")).getAsJsonObject("programArgs");
        process = new ProcessBuilder(programs.get("default").getAsString().split(" "))
                .directory(project.toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        var launcher = LSPLauncher.createClientLauncher(
                this, process.getInputStream(), process.getOutputStream());
        launcher.startListening();
        server = launcher.getRemoteProxy();

        var gson = new MessageJsonHandler(Map.of()).getGson();
        var params = new InitializeParams();
        params.setCapabilities(gson.fromJson(read(capabilities), ClientCapabilities.class));
        params.setClientInfo(new ClientInfo("IntelliJ IDEA"));
        params.setProcessId((int) ProcessHandle.current().pid());
        params.setInitializationOptions(new JsonObject());
        params.setWorkspaceFolders(List.of(new WorkspaceFolder(project.toUri().toString(), "project")));
        var offer = await(server.initialize(params)).getCapabilities();
        check(offer.getCodeLensProvider() != null, "lenses are not offered");
        commands = offer.getExecuteCommandProvider().getCommands();
        server.initialized(new InitializedParams());
    }

    String open(Path file) throws Exception {
        var item = new TextDocumentItem(file.toUri().toASCIIString(), "python", 1, Files.readString(file));
        server.getTextDocumentService().didOpen(new DidOpenTextDocumentParams(item));
        return item.getUri();
    }

    List<Command> lenses(String uri) throws Exception {
        var params = new CodeLensParams(new TextDocumentIdentifier(uri));
        var lenses = await(server.getTextDocumentService().codeLens(params));
        return lenses.stream().map(CodeLens::getCommand).toList();
    }

    void clickLens(String uri, String text) throws Exception {
        run(first(lenses(uri), it -> it.getTitle().contains(text)));
    }

    /** A quick fix shows only on a diagnostic, and nothing else shows there. */
    List<CodeAction> actions(String uri, Range at, Diagnostic... on) throws Exception {
        var context = new CodeActionContext(List.of(on));
        var params = new CodeActionParams(new TextDocumentIdentifier(uri), at, context);
        return await(server.getTextDocumentService().codeAction(params)).stream()
                .map(it -> it.getRight())
                .filter(it -> CodeActionKind.QuickFix.equals(it.getKind()) == (on.length > 0))
                .limit(MOST_ACTIONS)
                .toList();
    }

    void run(Command command) throws Exception {
        check(commands.contains(command.getCommand()), "not announced: " + command);
        var params = new ExecuteCommandParams(command.getCommand(), command.getArguments());
        await(server.getWorkspaceService().executeCommand(params));
    }

    String hear(String text) throws Exception {
        var message = next(messages);
        check(message.contains(text), "heard " + message + " in place of " + text);
        return message;
    }

    static JsonObject read(Path file) throws Exception {
        return JsonParser.parseString(Files.readString(file)).getAsJsonObject();
    }

    static void check(boolean holds, Object failure) {
        if (!holds) throw new AssertionError(failure);
    }

    static <T> T await(Future<T> answer) throws Exception {
        return answer.get(PATIENCE_SECONDS, SECONDS);
    }

    static <T> T next(BlockingQueue<T> queue) throws Exception {
        var item = queue.poll(PATIENCE_SECONDS, SECONDS);
        check(item != null, "nothing came");
        return item;
    }

    static <T> T first(List<T> items, Predicate<T> wanted) {
        return items.stream().filter(wanted).findFirst()
                .orElseThrow(() -> new AssertionError("not among " + items));
    }

    static void until(BooleanSupplier condition) throws Exception {
        for (int tries = 0; !condition.getAsBoolean(); tries++) {
            check(tries < PATIENCE_SECONDS * 100, "it never happened");
            Thread.sleep(10);
        }
    }

    @Override public void publishDiagnostics(PublishDiagnosticsParams params) {
        diagnostics.put(params.getUri(), params.getDiagnostics());
    }

    @Override public void showMessage(MessageParams params) {
        messages.add(params.getMessage());
    }

    @Override public CompletableFuture<MessageActionItem> showMessageRequest(ShowMessageRequestParams params) {
        var titles = params.getActions().stream().map(MessageActionItem::getTitle).toList();
        var picker = new Picker(titles, new CompletableFuture<>());
        pickers.add(picker);
        return picker.answer();
    }

    /** LSP4IJ opens nothing in an editor without a selection, and never answers. */
    @Override public CompletableFuture<ShowDocumentResult> showDocument(ShowDocumentParams params) {
        if (!Boolean.TRUE.equals(params.getExternal()) && params.getSelection() == null) {
            return new CompletableFuture<>();
        }
        shown.add(params);
        return completedFuture(new ShowDocumentResult(true));
    }

    @Override public CompletableFuture<List<Object>> configuration(ConfigurationParams params) {
        return completedFuture(
                params.getItems().stream().<Object>map(it -> settings.get(it.getSection())).toList());
    }

    @Override public CompletableFuture<Void> refreshCodeLenses() {
        lensRefreshes.incrementAndGet();
        return completedFuture(null);
    }

    @Override public void notifyProgress(ProgressParams params) {
        if (params.getValue().getLeft() instanceof WorkDoneProgressBegin begin && begin.getCancellable()) {
            progressBars.add(params);
        }
    }

    @Override public CompletableFuture<Void> createProgress(WorkDoneProgressCreateParams params) {
        return completedFuture(null);
    }

    @Override public CompletableFuture<Void> registerCapability(RegistrationParams params) {
        return completedFuture(null);
    }

    @Override public void logMessage(MessageParams params) {}

    @Override public void telemetryEvent(Object event) {}
}
