headings:
  given_name: >-
    firstname firstnames first givenname givennames given forename forenames fname namefirst firstnm
    firstinitial christianname vorname prenom primernombre nombres primeironome voornaam fornavn fornamn
    etunimi imie имя
  middle_name: >-
    middlename middlenames middle mname middleinitial namemiddle middlenm midlname patronymic tussenvoegsel
    mellemnavn segundonombre отчество
  family_name: >-
    lastname last surname surnames familyname lname namelast lastnm nachname familienname nomdefamille
    apellido apellidos cognome sobrenome apelido achternaam efternavn etternavn efternamn sukunimi nazwisko
    фамилия
  name_suffix: suffix namesuffix
  other_name: nickname alias aka maidenname birthname formername preferredname tradingname dba geburtsname
titles: >-
  mr mrs ms miss mx mister dr doctor prof professor rev revd reverend sir capt sgt lt herr frau mme mlle
  monsieur madame sra srta dra dott dottssa dhr mevr drs dipl
male_titles: mr mister sir herr monsieur dhr
female_titles: mrs ms miss frau mme mlle madame sra srta mevr
doubtful_titles: lord lady dame hon fr sr ing ir med mag col captain
degrees: phd dphil esq dds dmd dvm mba cpa cfa msc bsc llb llm obe mbe cbe frcs facs md rn
doubtful_degrees: ma ba ms bs do jd pe np pa kc qc edd
particles: van von de den der del della di da dos la le ten ter
filler_words: >-
  unknown unk none null nan na test testing dummy sample anonymous anon noname fnu lnu nfn nln asdf xx+
  firstname lastname surname name user customer deleted
# Patterns for whole cleaned names. A newborn's stand-in may hold the family name, which twins share.
stand_ins: >-
  (?:john|jane|johnny|baby|unknown) (?:[a-z] )?doe(?: \d+)?,
  (?:baby|twin) ?(?:boy|girl|male|female)(?: .*)?,
  (?:baby|twin) (?:[a-d]|i+|\d|one|two|of)(?: .*)?,
  (?:baby|twin) .* (?:ii|iii),
  (?:(?:male|female) )?(?:infant|newborn)(?: .*)?,
  \S+ baby ?(?:boy|girl)(?: \S)?,
  (?:unknown|unidentified) (?:male|female|person|patient)(?: .*)?,
  (?:max|erika) muster(?:mann|frau), nomen nescio, n n,
  (?:walk in|cash|guest|one time) customer, walk in,
  (?:(?:the|current) )?(?:resident|occupant|occupier|householder|homeowner|tenant)
unknown_parts: fnu lnu nfn nln
# Common names, folded. They are a sign of what a column holds, so no list needs to be complete.
given_names: >-
  abdul abdullah adriana agnieszka agus ahmad ahmed ahmet aiden aino aisha ajay akiko akira alain alberto
  alejandra alejandro aleksandr alessandra alessandro alexei alfie alfonso ali alvaro amber amelia amina
  amir amit ana anders andre andrea andreas andrei andres andrzej angel angelika angelo anh anil anita anja
  anjali anne anouk antoine anton antonio antti archie arjun arun ashok astrid attila aurelie ava avraham
  axel ayse babu beatriz bente bernard bernd bin birgit birgitta bjorn bo boris bram brandon brian brigitte
  brooke bruce bruna bruno bryan budi burak callum camila camilla camille carlo carlos carmen catherine
  celine chad chantal chao chiara chinedu chloe christa christelle christian christoph christophe claire
  claude claudia claudio cody colin connor cornelis craig cristina crystal daan daisuke daniela darren
  davide dawn dean deepa deepak dewi didier diego dieter dimitrios dinesh dirk dmitry dolores domenico donna
  dragan dylan eduardo elena eleni elif elisa elke ella emeka emilie emine emma emre enrico enrique erik
  erika erin ernesto erzsebet ethan etienne eva evie ewa fabio fang fatima fatma federica federico felipe
  femke feng ferenc fernanda fernando filippo fiona florian francesca francesco francisco franco francois
  francoise frank freddie frederic freja friedrich gabor gabriel gabriela gabriele ganesh gary gemma
  georgios gerard gerhard gerrit gheorghe giacomo gianni gilles giorgio giovanna giovanni gisela giulia
  giulio giuseppe giuseppina glenn gonzalo gopal goran grace graham grzegorz guadalupe guilherme guillaume
  guillermo gunnar gunter gustavo hana hannah hanne hans hao hari harry haruto hasan hassan heather hector
  heike heinz helene helga helmi helmut hendrik henri henrik henrique herbert hideki hiroshi holger holly
  hong horst hugo hui huseyin hussein ian ibrahim ichiro ida ignacio igor ines inger ingrid ioana ioannis
  ion irina isabel isabelle isla ismail istvan ivan jack jacques jade jagdish jakub jan jana janos jari
  jason javier jayden jean jeanne jelena jens jeroen jerzy jesus jian jie jing jiri joachim joanna joao
  joaquin johan johann johannes joost jorg jorge jose josef jozsef juan juana juha jukka julia juliana julie
  julien julio jun jurgen justin kamil karel karen kari karim karin karina karl katalin katarzyna katharina
  katrin kavita kayla kazuo kees keiko keith kenji kevin khalid kirsten kjell klaus knut kofi koji
  konstantinos krishna kristin krzysztof kurt kwame kyle lachlan lakshmi lal larissa lars laszlo laura
  lauren laurent layla lei leif lena lene lenka leo leonardo leticia liam lily linda ling linnea lisa logan
  lone lorenzo lotte louis luc luca lucas lucia luigi luis luiz lukas lukasz maarten maciej mads magdalena
  magnus mahesh mahmoud maja makoto malgorzata manfred manoj manon manuel marc marcel marcelo marcin marco
  marcos marek maria mariana marie marieke mario markku marko markus marta martina martine maryam masahiro
  mason massimo mateo mateusz matheus mathieu matteo matthias matti maurizio megan mehdi mehmet mei mette
  mia michal michel michelle miguel mihai mikael mikhail mikkel mikko milan milos ming minh miroslav mohamed
  mohammad mohammed mohan monika monique morten moshe muhammad mukesh murat mustafa naoki naoko narendra
  natalia nathalie neha neil ngozi nicola nicolas nicole niels nikola nikolai nikolaos nils noa noah noor
  norbert nuno olav ole oleg olga oliver olivia olivier om omar oscar osman otto pablo paige paivi paola
  paolo pascal paula paulo pavel pawel pedro pekka per petr petra philippe pia pierre pieter pietro pilar
  ping piotr pooja poppy prakash priya qiang rafael rahul rainer raj rajendra rajesh rakesh ralf ram ramesh
  ramon raquel rasmus raul ravi rekha remy renate rene reza ricardo riccardo riley ritva roberta roberto
  rodrigo rolf rosa ruben ruby rudolf rui ruud ryan sabine said sakura salvatore sander sandrine sanjay
  sanne santiago sara sari saskia satish satoshi scott sean sebastien sergey sergio shane sharon shinji shiv
  shyam signe silvia simona sipho siti sofia solveig sophia sophie soren sri stacey stanislaw stefan
  stefanie stefano stephane stig stuart sunil sunita suresh susanne sven svetlana sylvie takashi takeshi tao
  tariq taro tatiana teresa thabo thanh theo thiago thierry thijs thorsten tiago tiffany tiina timo tobias
  todd tomas tomasz tor tracy travis tuula tyler ulrich ulrike ursula ute uwe vaclav valentina valerie
  vasile veronique vicente vijay vikram vincenzo vinod virginie vitor vittorio vladimir wayne wei wendy
  werner wilhelm willem wim wojciech wolfgang xin yan yang ying yoko yong yosef youssef yuki yumi yuri yusuf
  yuta yves zainab zdenek zeynep zoe zofia zoltan zoran γιωργοσ δημητρησ ελενη ιωαννησ κωνσταντινοσ μαρια
  νικολαοσ александр алексей анастасия анатолий андрей анна василий виктор владимир володимир галина дмитрий
  евгений екатерина елена иван игорь ирина людмила максим марина мария михаил наталья николай олег олександр
  олена ольга павел светлана сергей татьяна юлия юрий דוד יוסף משה רחל שרה ابراهيم احمد حسن حسين خالد زينب
  ساره عبدالله علي عمر فاطمه محمد محمود مريم يوسف 一郞 健 大辅 太郞 惠子 浩 直子 直树 美咲 翔太 花子 裕子 诚 阳子
family_names: >-
  adams allen almeida alvarez alves anderson ansari aydin bailey baker bakker banerjee barbosa barnes bauer
  becker bell bennett berg bernard bianchi blanc boer bonnet braun brooks brown butler byrne campbell carter
  carvalho castillo castro celik chan chandra chatterjee chaudhary chen cho choi choudhary clark clarke
  cohen cole coleman collins colombo conti cook cooper costa cox cruz das davies davis demir devi diallo
  diaz dijk dlamini dubois dupont durand dvorak edwards ellis esposito evans fernandez ferrari ferreira
  fischer fisher flores fontaine ford foster fournier fuchs gagnon gallo gao garcia ghosh gibson giordano
  girard gomes gomez gonzalez graham gray greco green griffin groot guo gupta gutierrez hall hamilton harris
  harrison hayes henderson hernandez herrera hill hoang hoffmann holmes horvat horvath howard hu huang huber
  hughes hunter hussain ito iyer jackson jain jenkins jimenez johnson jones jong joshi jung kang kato kaya
  keller kelly khan kim king klein kobayashi koch kovacs kowalczyk krause kruger kumar lal lambert lange
  laurent le lee lefebvre leroy levi lewis li liang lim lima lin liu lombardi lopes lopez luo ma maes maier
  malik mancini marino marshall martin martinez martins mazur mcdonald medina mehta meier meijer mendoza
  mensah mercier meyer miller mills mishra mitchell moore morales moreau moreno moretti morgan morris
  mueller mukherjee mulder muller munoz murphy myers nagy nair nakamura nath navarro nelson neumann ng
  nguyen novak nowak obrien oconnor okafor oliveira ortiz ozturk palmer pandey park parker patel patil
  peeters pereira perez perry peterson petit pham phillips popa powell prasad price rahman ramirez ramos rao
  reddy reed reyes ribeiro ricci richardson richter rivera rizzo roberts robinson rocha rodrigues rodriguez
  rogers romano romero ross rossi rousseau roux roy ruiz russell russo ryan sahin sanchez sanders santos
  sato schafer schmidt schmitt schneider schroder schulz schwarz scott shah sharma shaw sheikh silva simmons
  singh smit smith sousa souza stewart sullivan sun suzuki svoboda szabo takahashi tan tanaka taylor thakur
  thomas thompson torres toth tran traore tremblay turner vargas verma visser vries wagner walker wallace
  walsh wang ward watanabe watson weber wells west white williams wilson wojcik wolf wong wood wright wu xu
  yadav yamada yamamoto yang yildiz yilmaz yoshida young zhang zhao zheng zhou zhu
family_endings: >-
  akis chuk cki elli enko escu etti ev eva ez ini mann nen oglu ov ova poulos sen ska ski sky sson stra vic
  wicz ев ева енко ин ина ов ова ская ский
unspaced_family_names: >-
  中村 井上 伊藤 佐々木 佐藤 何 冯 刘 加藤 吉田 吴 周 唐 孙 宋 小林 山口 山崎 山本 山田 张 彭 徐 斋藤 曹 曾 木村 朱 李 杨 松本 林 梁 桥本 池田 清水 渡边 王 田中
  石川 罗 胡 许 谢 赵 邓 郑 郭 铃木 阿部 陈 韩 马 高 高桥 黄 강 권 김 박 서 송 신 안 오 윤 이 임 장 정 조 최 한 황
