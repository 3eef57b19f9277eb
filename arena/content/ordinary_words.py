"""Words that teams name their variants with, and that any answer may use for what they mean."""

_WORDS = """
    a about active adapter advanced after agent aggressive ai all alpha alt alternative an analyst and answer api
    assistant augmented auto average b backup bad balanced bare base baseline basic batch beam before best beta better
    big black blue bold bot branch brief bronze build c cached canary candidate careful casual chain challenger
    champion chat chatbot cheap checkpoint chosen classic clean clear clone cloud code coder cold command compact
    complete complex concise config conservative constant context control copy core correct creative current custom d
    dark data debug deep default delta demo dense deployed detailed dev development direct distilled draft dummy early
    easy edge edited editor empty engine enhanced ensemble epoch exact example existing experiment experimental expert
    extended extra fallback fancy fast faster few filtered final fine finetune finetuned first fix fixed flash focused
    formal free fresh friendly full gamma general generated generic gold golden good greedy green ground grounded
    guided hard head heavy helper helpful high hosted hot huge human hybrid ideal improved incumbent initial instant
    instruct internal iteration judge large larger last late latest lean left legacy light lite live llm local long
    longer loose low machine main manual master max medium merged method micro mid middle min mine mini minimal mixed
    mock mode model modern modified naive nano native natural neural neutral new newer newest next nightly no noisy
    none normal null of off official offline old older on one online open optimised optimized option oracle orange
    original other ours output padded patch patched pilot pipeline plain planner playful plus policy polite precise
    premium pretrained preview previous primary prior private pro prod production prompt proposed prototype pruned
    public pure quality quantised quantized quick rag random raw real reasoning red ref reference refined regular
    rejected release remote reranked response retrieval revised reward rewrite rich right robust round rule rules run
    safe sample sampling search second secondary seed semantic setup shadow sharp short shorter shot silver simple
    single slim slow small smaller smart soft source sparse stable stage staging standard static step stock strict
    strong structured student summary super synthetic system target teacher temp template terse test the theirs
    thinking third thorough thought three tiny today tool tools top trained treatment trial truth tuned turbo two
    ultra update updated user v vanilla variant vector verbose version warm weak web white wide winner with without
    wordy worse worst writer wrong yellow zero
"""
ORDINARY_WORDS = frozenset(_WORDS.split())
