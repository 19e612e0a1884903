/** Everyday prose, all of it model-written, for the registers that no installed package holds. */
export const paragraphs = {
  chat: [
    "hey, so I tried what you said and it still doesn't work?? the page loads but then nothing happens when I click save. not sure if it's me or the wifi lol. Can you take another look? I've got to leave at 5, but I'll be back on later tonight. Thanks!\n\nSure, sorry about that. Could you tell me which browser you're on, and whether you see a red banner at the top?",
    "The ferry was late again, and by the time Marguerite reached the harbour the fishmongers had hosed down their stalls. She walked uphill through the drizzle, past shuttered bakeries and a chapel whose bell had cracked the winter she was born. Her brother was waiting in the doorway. “You look frozen,” he said, and took her suitcase without asking how long she meant to stay.",
  ],
  simplified: [
    "周末早上，我和妈妈一起去菜市场买菜。市场里人很多，到处都是叫卖声。我们挑了几个西红柿、一把青菜和一条新鲜的鲈鱼。回家的路上突然下起了小雨，我们只好躲进路边的早餐店，顺便喝了碗热豆浆。妈妈说，她小时候最盼望的就是跟着外婆赶集，因为总能吃到一串糖葫芦。",
    "你好，我想问一下，我上个星期在你们网站上买的东西为什么到现在还没有发货？如果今天还不能解决的话，我就只能申请退款了。另外，我的收货地址需要修改，因为下个月我要去上海工作。麻烦你帮我看看应该怎么操作，有消息以后可以直接给我打电话，谢谢。",
    "近年来，随着城市人口不断增加，交通拥堵已经成为影响居民生活质量的重要问题。有关部门表示，今年将继续加大公共交通建设力度，新开通三条地铁线路，并鼓励企业实行弹性工作制度。专家认为，只有把长期规划和日常管理结合起来，才能从根本上改善出行环境。",
    "黄昏时分，老人独自坐在河边的柳树下，望着远处渐渐模糊的山影。风吹过芦苇，几只白鹭扑棱着翅膀飞了起来。他想起年轻时离开故乡的那个清晨，母亲站在村口，手里攥着两个煮鸡蛋，一句话也没说。如今村子早已变了模样，只有这条河还像从前一样慢慢地流着。",
  ],
  traditional: [
    "上個週末我們全家搭火車去花蓮玩。一路上風景很漂亮，左邊是大海，右邊是高山。到了之後，我們先去民宿放行李，再騎腳踏車到夜市吃東西。弟弟最喜歡烤玉米，我則是排了半個小時的隊才買到蔥油餅。雖然隔天下雨，沒辦法去看日出，大家還是覺得很開心，約好明年再來一次。",
    "您好，我想請問一下，我上個星期在你們網站訂的商品為什麼到現在還沒有出貨？如果今天還不能處理的話，我就只能申請退款了。另外，我的收件地址需要更改，因為下個月我要搬到台中工作。麻煩您幫我確認應該怎麼做，有消息之後可以直接打電話給我，謝謝。",
    "近年來，隨著都市人口持續增加，房價與租金已經成為年輕人最關心的議題。市政府表示，今年將興建更多社會住宅，並擴大補貼的範圍。學者則認為，若缺乏完整的交通與就業規劃，單靠補助恐怕難以解決問題，呼籲中央與地方共同研擬長期對策。",
  ],
  japanese: [
    "先週の日曜日、久しぶりに友達と鎌倉へ出かけました。朝は少し曇っていましたが、お昼ごろにはすっかり晴れて、海がとてもきれいに見えました。駅の近くの小さな食堂でしらす丼を食べてから、お寺をいくつか回りました。帰りの電車では二人とも疲れて眠ってしまい、危うく乗り過ごすところでした。",
    "ねえ、明日ってひま？よかったら一緒にごはんでも行かない？この前話してたカフェ、やっと予約がとれたんだ。ちょっと遠いけど、ケーキがすごくおいしいらしいよ。もし忙しかったら来週でもぜんぜん大丈夫だから、あとで連絡してね。あ、それと借りてた本も持っていくね。",
    "政府は十日、地方の人口減少に対応するため、若者の移住を支援する新たな制度を来年度から導入すると発表した。対象となる世帯には住宅費の一部を補助し、地元企業への就職も後押しする。専門家は、医療や教育の環境整備を同時に進めなければ効果は限定的だと指摘している。",
    "いつもお世話になっております。先日ご依頼いただいた資料について、確認が終わりましたのでお送りいたします。ご不明な点がございましたら、お気軽にお問い合わせください。また、次回の打ち合わせの日程につきましては、改めてご連絡させていただきます。どうぞよろしくお願いいたします。",
  ],
  others: {
    Arabic:
      "ذهبت صباح اليوم إلى السوق مع أخي لشراء بعض الخضار والفاكهة. كان الجو حارا والشوارع مزدحمة، فجلسنا في مقهى صغير وشربنا الشاي بالنعناع قبل أن نعود إلى البيت. وفي المساء زارنا الجيران وتحدثنا طويلا عن رحلتهم الأخيرة.",
    Hindi:
      "आज सुबह मैं अपने भाई के साथ सब्ज़ी लेने बाज़ार गया। बहुत गर्मी थी और सड़कों पर भीड़ थी, इसलिए हमने एक छोटी दुकान पर बैठकर चाय पी। शाम को पड़ोसी मिलने आए और देर तक अपनी यात्रा के बारे में बताते रहे।",
    Korean:
      "지난 주말에 친구와 함께 바닷가에 다녀왔어요. 아침에는 조금 흐렸지만 점심때쯤 날씨가 맑아져서 사진을 많이 찍었어요. 돌아오는 기차에서는 너무 피곤해서 둘 다 깜빡 잠이 들었답니다.",
    Russian:
      "В субботу мы с братом поехали на дачу. С утра моросил дождь, поэтому пришлось сидеть на веранде и пить чай с вареньем. К вечеру небо прояснилось, и соседи позвали нас жарить шашлыки.",
    German:
      "Am Samstag sind wir mit dem Fahrrad an den See gefahren. Unterwegs fing es plötzlich an zu regnen, also haben wir uns in einer Bäckerei untergestellt und Pflaumenkuchen gegessen. Auf dem Heimweg hatte mein Bruder dann auch noch einen platten Reifen.",
  },
};
